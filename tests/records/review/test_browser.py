"""The page itself, driven in Chromium."""

import re
import shutil
import subprocess
import sys

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="the review page's browser tests need chromium on the PATH"
)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def tab(browser):
    """Open an address. No tab may raise, break its policy or call any other server."""
    faults = []

    def tab(url):
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(url)
        return page

    with browser.new_context() as context:
        yield tab
    assert faults == []


def shown(page):
    """Return the ids of the pair on show."""
    ids = page.locator(".pair thead .record bdi:last-child")
    expect(ids).to_have_count(2)
    return ids.all_inner_texts()


def change(page, key):
    """Press a key that stores or undoes something, and wait until the page has moved on."""
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.keyboard.press(key)
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def open_entity(page, words):
    page.keyboard.press("2")
    expect(page.get_by_role("heading", name="Entities")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type(words)
    expect(page.locator("a.row")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".members")).to_be_visible()


def test_keys_and_clicks_answer_and_undo_brings_the_pair_back(serve, tab, example):
    server = serve((example("customers"), example("accounts")))
    page = tab(server.url)
    first = shown(page)
    expect(page.locator(".pair mark").first).to_be_visible()
    change(page, "y")
    assert server.rows() == [",".join([*first, "1"])]
    expect(page.locator("#count-labels")).to_have_text("1")
    second = shown(page)
    assert second != first

    page.get_by_role("button", name="Different").click()
    expect(page.locator("#count-labels")).to_have_text("2")
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    assert server.rows()[1] == ",".join([*second, "0"])
    change(page, "s")
    for left, pair in [(2, None), (1, second), (0, first)]:
        change(page, "u")
        assert len(server.rows()) == left
        assert pair in (None, shown(page))
    expect(page.locator("#undo")).to_be_disabled()


def test_a_record_is_taken_out_and_joined_again_by_keyboard_alone(serve, tab, example):
    members = example("members")
    twice = members.head(1).with_columns(name=pl.lit("Zoë Quill"), born=pl.lit("1950-05-05"))
    twice = twice.with_columns(address=pl.lit("7 Ink Row"), phone=pl.lit("01632 960001"))
    server = serve(pl.concat([members, *(twice.with_columns(id=pl.lit(id)) for id in "XYZ")]))
    page = tab(server.url)
    shown(page)
    open_entity(page, "zoe quill")
    records = page.locator(".members .record")
    expect(records).to_have_text(["X", "Y", "Z"])
    page.keyboard.press("ArrowDown")
    change(page, "x")
    expect(records).to_have_text(["Y", "Z"])
    assert sorted(server.rows()) == ["X,Y,0", "X,Z,0", "Y,Z,1"]

    page.keyboard.press("/")
    page.keyboard.type("quill")
    expect(page.locator(".found .row")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    change(page, "j")
    expect(records).to_have_text(["X", "Y", "Z"])
    assert sorted(server.rows()) == ["X,Y,1", "X,Z,1", "Y,Z,1"]
    change(page, "u")
    expect(records).to_have_text(["Y", "Z"])

    page.keyboard.press("ArrowDown")
    page.keyboard.press("c")
    expect(page.locator(".chain")).to_contain_text("Labelled yes")
    page.keyboard.press("3")
    with page.expect_download() as download:
        page.get_by_role("link", name="clusters.csv").press("Enter")
    clusters = pl.read_csv(download.value.path(), infer_schema=False)
    assert clusters["cluster_size"].tail(3).to_list() == ["1", "2", "2"]


def test_a_killed_server_loses_nothing_and_the_next_carries_on(serve, tab, example, tmp_path):
    example("members").write_csv(tmp_path / "members.csv")
    command = [sys.executable, "-m", "relprior", "review", "members.csv", "--labels", "labels.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            page = tab(process.stdout.readline().strip())
            answered = shown(page)
            change(page, "n")
        finally:
            process.kill()
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")

    server = serve(example("members"))
    page = tab(server.url)
    assert server.rows() == [",".join([*answered, "0"])]
    expect(page.locator("#count-labels")).to_have_text("1")
    assert shown(page) != answered


def test_markup_in_cells_ids_and_names_stays_text_on_every_screen(serve, tab, example):
    script, image = "<script>alert(1)</script>", "<img src=x onerror=alert(2)>"
    table = example("members").with_columns(id=image + pl.col("id"), name=script + pl.col("name"))
    server = serve({image: table.rename({"town": script}), "more": example("customers")})
    page = tab(server.url)
    for screen in ("pair/0/1", "entity/0", "entities", "results"):
        page.goto(f"{server.url}#{screen}")
        page.reload()
        expect(page.locator("main")).to_contain_text(image if screen == "results" else script)
        assert page.locator("main :is(script, img)").count() == 0
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_without_the_token_the_page_says_what_is_missing(serve, tab, example):
    server = serve(example("members"))
    page = tab(re.sub(r"[^/]+/$", "", server.url))
    expect(page.locator("body")).to_contain_text("lacks the token")
    assert page.locator("main").count() == 0


def test_a_second_tab_follows_the_first_and_can_undo_for_it(serve, tab, example):
    server = serve(example("members"))
    one, other = tab(server.url), tab(server.url)
    asked = shown(one)
    assert shown(other) == asked
    change(one, "y")
    expect(other.locator("#count-labels")).to_have_text("1")
    expect(other.locator(".pair thead .record")).not_to_have_text(asked)
    change(other, "u")
    assert server.rows() == []
    assert shown(other) == asked
    expect(one.locator("#undo")).to_be_disabled()


def test_a_sample_is_asked_first_and_without_an_opinion(serve, tab, example, tmp_path):
    (tmp_path / "labels.sample.csv").write_text("left_id,right_id\nM01,M02\nM05,M03\n")
    page = tab(serve(example("members")).url)
    for number, pair in enumerate([["M01", "M02"], ["M03", "M05"]], 1):
        expect(page.locator(".notice")).to_contain_text(f"pair {number} of 2")
        assert shown(page) == pair
        assert "%" not in page.inner_text("main")
        change(page, "n")
    expect(page.locator(".notice")).to_contain_text("The sample is answered")
    expect(page.locator(".waterfall")).to_be_visible()

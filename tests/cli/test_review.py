from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from relprior.records.review.live.serving import ReviewPage

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLES = EXAMPLES / "customers.csv", EXAMPLES / "accounts.csv"


def test_the_address_is_printed_and_the_options_reach_the_downloads(run, monkeypatch):
    opened, master = [], []

    def visit(page):
        with build_opener(ProxyHandler({})).open(f"{page.url}download/master.csv") as response:
            master.append(response.read())
        raise KeyboardInterrupt

    monkeypatch.setattr(ReviewPage, "wait", visit)
    monkeypatch.setattr("typer.launch", opened.append)
    options = "--labels", "labels.csv", "--prefer", "name=source:accounts"
    printed = run("review", *TABLES, *options, "--open", status=130)
    assert printed.out.split() == opened
    run("link", *TABLES, *options, "--master", "master.csv", "-o", "pairs.csv")
    assert master == [Path("master.csv").read_bytes()]


def test_labels_are_never_written_over_a_table(run):
    Path("members.csv").write_text(text := (EXAMPLES / "members.csv").read_text())
    assert "destroy" in run("review", "members.csv", "--labels", "members.csv", status=2).err
    assert Path("members.csv").read_text() == text

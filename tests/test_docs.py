"""Runs the examples of the README and of each page under docs/, and follows their links."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from relprior.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    """Return (language, code) for each Python block and each command that is meant to run."""
    found = []
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            found.append((language, code))
        if language == "sh" and not skipped:
            lines = code.replace("\\\n", " ").splitlines()
            found += [(language, line) for line in lines if line.startswith("relprior ")]
    return found


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            stated = re.search(r"# exits (\d)", code)
            status = main(shlex.split(code, comments=True)[1:])
            assert status == (int(stated[1]) if stated else 0), code


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """Return the anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_link_leads_to_a_file_and_to_one_heading_in_it():
    links = [
        (page.name, page.parent / (file or page.name), anchor)
        for page in [*PAGES, ROOT / "examples/README.md"]
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    ]
    assert any(anchor for _, _, anchor in links)
    broken = [
        f"{source} -> {target.name}#{anchor}"
        for source, target, anchor in links
        if not target.exists() or (anchor and anchors(target).count(anchor) != 1)
    ]
    assert broken == []

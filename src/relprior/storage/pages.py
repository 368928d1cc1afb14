"""Self-contained HTML pages, in which users' text stays text."""

import os
from pathlib import Path

import jinja2

from relprior.storage.atomic import atomic_write


def templates_in(folder: Path) -> jinja2.Environment:
    """Return the templates of a folder, which escape every value. They may include `base.css`."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def write_page(path: str | os.PathLike[str], page: str) -> None:
    """Write a page in UTF-8. A byte of a file's name that is not UTF-8 shows as `?`."""
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))

"""Put the sections that the runs support on one page."""

from collections.abc import Iterator
from pathlib import Path

from relprior.plurals import counted
from relprior.storage.pages import templates_in, write_page
from relprior.study.export_files import write_exports
from relprior.study.report import wording
from relprior.study.report.exhibits import Plot
from relprior.study.report.exports import Exports
from relprior.study.report.findings import findings
from relprior.study.report.sections import (
    claims,
    controls,
    curves,
    grid,
    headline,
    lessons,
    near_misses,
    own_data,
    proofs,
    rules,
    weights,
)
from relprior.study.report.styles import STYLES
from relprior.study.results import Results
from relprior.study.selection import of_kind

SECTIONS = (
    *(own_data, headline, claims, near_misses, proofs, lessons),
    *(rules, controls, curves, weights, grid),
)


def write_report(results: Results, path: Path, *, name: str) -> None:
    """Write the report on the study called `name`, and beside it the files that it links."""
    exports = Exports()
    page = render(results, name=name, exports=exports)
    write_exports(path.parent, exports.files)
    write_page(path, page)


def render(results: Results, *, name: str, exports: Exports | None = None) -> str:
    """Return the report as HTML, and add the files that it links to `exports`."""
    templates = templates_in(Path(__file__).with_name("templates"))
    templates.filters.update(
        percent=wording.percent,
        counted=counted,
        spell=wording.spell,
        task_name=wording.task_name,
        unbroken=wording.unbroken,
    )
    sections = [
        {"id": section.__name__.rpartition(".")[2], "title": section.TITLE, "context": context}
        for section in SECTIONS
        if (context := section.context(results)) is not None
    ]
    templates.globals.update(
        names=wording.METHOD_NAMES,
        styles=STYLES,
        exports=exports or Exports(),
        opening=next(_plots(sections), None),
    )
    return templates.get_template("page.html").render(
        name=name,
        extent=wording.extent(results),
        findings=findings(results),
        methods=[name for name in wording.METHOD_NAMES if name in results.all_runs["method"]],
        has_own=len(results.own) > 0,
        sections=sections,
        only_rules=len(of_kind(results.runs, "rule")) == len(results.runs),
    )


def _plots(context: object) -> Iterator[Plot]:
    """Yield the plots in a template's variables, however deep in lists and dictionaries."""
    if isinstance(context, Plot):
        yield context
    elif isinstance(context, dict | list):
        for part in context.values() if isinstance(context, dict) else context:
            yield from _plots(part)

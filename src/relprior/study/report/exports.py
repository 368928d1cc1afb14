"""Gather the files of each plot and table, as the page shows it."""

import base64
from dataclasses import dataclass, field
from itertools import chain, count

from relprior.study.export_files import FIGURES, TABLES
from relprior.study.report.exhibits import Plot, Table, file_stem
from relprior.study.report.formats.csv import as_csv
from relprior.study.report.formats.latex import as_latex
from relprior.study.report.formats.pdf import as_pdf
from relprior.study.report.formats.svg import as_svg


@dataclass
class Exports:
    """The content of each file, by its path from the report's folder."""

    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, exhibit: Plot | Table) -> dict[str, str]:
        """Make an exhibit's files, and return the path of each format."""
        if isinstance(exhibit, Plot):
            stem = self._unused(f"{FIGURES}/{file_stem(exhibit)}", "svg")
            made = {"SVG": ("svg", as_svg(exhibit)), "PDF": ("pdf", as_pdf(exhibit))}
        else:
            stem = self._unused(f"{TABLES}/{file_stem(exhibit)}", "csv")
            label = stem.rpartition("/")[2]
            made = {"CSV": ("csv", as_csv(exhibit)), "LaTeX": ("tex", as_latex(exhibit, label))}
        self.files |= {f"{stem}.{suffix}": content for suffix, content in made.values()}
        return {kind: f"{stem}.{suffix}" for kind, (suffix, _) in made.items()}

    def data_url(self, path: str) -> str:
        """Return an SVG file as a URL, so that the page shows it without the file."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.files[path]).decode()}"

    def _unused(self, stem: str, suffix: str) -> str:
        stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(each for each in stems if f"{each}.{suffix}" not in self.files)

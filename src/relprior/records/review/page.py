"""Put the sections on one page."""

import os
from pathlib import Path

from relprior.plurals import counted
from relprior.records.decisions import Decisions
from relprior.records.review.clusters import clusters
from relprior.records.review.doubts import SURE, doubts
from relprior.records.review.overview import coverage, spread
from relprior.records.review.weights import weights
from relprior.records.scores import Learned, Scores
from relprior.records.summary import basis
from relprior.storage.pages import templates_in, write_page


def write_review(
    path: str | os.PathLike[str], model: Learned, scores: Scores, decisions: Decisions
) -> None:
    """Write one self-contained page, whose size does not grow with the number of pairs."""
    tables = scores.tables
    templates = templates_in(Path(__file__).with_name("templates"))
    templates.filters.update(counted=counted, compact=_compact, chance=_chance, signed=_signed)
    page = templates.get_template("page.html").render(
        model=model,
        basis=basis(model),
        scored=len(decisions.pairs),
        matches=int(decisions.match.sum()),
        sure=SURE,
        single=tables.single,
        sides=coverage(model, tables, decisions),
        bins=spread(decisions),
        doubts=doubts(model, scores, decisions),
        weights=weights(model, scores),
        clusters=clusters(model, tables, decisions),
    )
    write_page(path, page)


def _compact(count: int) -> str:
    """Return 950, 1.2k or 34M."""
    if count < 1000:
        return str(count)
    rounded = float(f"{count:.2g}")
    return f"{rounded / 1e3:g}k" if rounded < 1e6 else f"{rounded / 1e6:g}M"


def _chance(probability: float) -> str:
    """Round a probability, but not to certainty."""
    if 0.001 <= probability <= 0.999:
        return f"{probability:.3f}"
    return "under 0.001" if probability < 0.5 else "over 0.999"


def _signed(evidence: float) -> str:
    return f"{evidence:+.1f}".replace("-", "−") if round(evidence, 1) else "0"

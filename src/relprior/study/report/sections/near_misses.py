"""The headline table again, for networks that saw more near misses in training."""

from relprior.study.report.method_tables import method_tables
from relprior.study.results import Results
from relprior.study.selection import most_near_misses, nearest_headline

TITLE = "Trained on near misses"


def context(results: Results) -> dict[str, object] | None:
    hardest = most_near_misses(results.runs)
    if hardest.is_empty():
        return None
    return {"tables": method_tables(nearest_headline(hardest), "trained on near misses")}

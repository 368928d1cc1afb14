"""Every method at the one setting that was fixed in advance."""

from relprior.study.report.method_tables import method_tables
from relprior.study.results import Results
from relprior.study.selection import nearest_headline, of_kind, paper_runs

TITLE = "Headline results"


def context(results: Results) -> dict[str, object] | None:
    shown = nearest_headline(of_kind(results.runs, "relation"))
    if shown.is_empty():
        return None
    return {"tables": method_tables(shown), "other_relations": len(paper_runs(shown)) < len(shown)}

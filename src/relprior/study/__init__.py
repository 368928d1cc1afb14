"""Studies: from a TOML grid of settings to a table of runs and a report.

`sweeping.py` is the way in. `grid.py` crosses a study's lists into runs, and `work.py` adds its
verifications and lessons. Each unit of work gives outcomes, which are rows of the tables in
`results.py`. `journal.py` records them as they end, and `report/` draws the finished tables.
`own/` turns a researcher's own tasks and estimators into more such units.
"""

from relprior.study.sweeping import sweep

__all__ = ["sweep"]

"""A researcher's own tasks and methods, as units of work beside a study's runs.

`plan.py` is the way in. A task's `files.py` or its function give a `dataset.py`, and each `fit.py`
carries those rows and an estimator, so that a worker needs none of the researcher's files.
"""

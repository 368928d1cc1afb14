"""The user's answers: reading them, and finding those that the rest contradict."""

from relprior.records.labels.reading import (
    LABEL_COLUMNS,
    PAIR_COLUMNS,
    Labels,
    read_answers,
    read_labels,
    read_pairs,
)

__all__ = ["LABEL_COLUMNS", "PAIR_COLUMNS", "Labels", "read_answers", "read_labels", "read_pairs"]

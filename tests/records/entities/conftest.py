import numpy as np
import pytest

from relprior.records.entities.partition import Partition


@pytest.fixture(scope="session", params=["one table", "two tables"])
def grader(request, grader_of, one_table):
    """Of some people with up to seven records each."""
    table, _ = one_table(30)
    return grader_of(table) if request.param == "one table" else grader_of(table[::2], table[1::2])


@pytest.fixture(scope="session")
def partition_of(grader):
    """Put the nodes with the same number in one cluster."""

    def partition(numbers):
        _, first, group = np.unique(numbers, return_index=True, return_inverse=True)
        return Partition(grader, first[group], np.arange(len(grader.links)))

    return partition


@pytest.fixture(scope="session")
def members_between(grader):
    """List the pairs of members of two clusters. With two tables, only those across them count."""

    def pairs(partition, edge):
        one, other = (np.flatnonzero(partition.cluster == each).tolist() for each in edge)
        return [
            (a, b) for a in one for b in other if grader.single or grader.side[a] != grader.side[b]
        ]

    return pairs

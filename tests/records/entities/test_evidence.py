import numpy as np
import pytest

from relprior.records.entities.evidence import alone, between
from relprior.records.model import untaught
from relprior.records.scoring.constants import shipped
from relprior.records.scoring.levels import BLANK
from relprior.records.scoring.readout import TERMS
from relprior.records.scoring.variation import LOOKALIKE


@pytest.fixture(scope="module")
def variation(grader):
    return untaught(grader, (), shipped()).judge.variation


def test_a_channels_evidence_is_the_log_of_the_mean_ratio_of_the_pairs_that_have_it(
    grader, variation, partition_of, members_between
):
    partition, ratios = partition_of(np.arange(len(grader)) // 2), variation.ratios[LOOKALIKE]
    inputs = between(partition, variation, partition.edges).inputs
    terms = inputs[:, : len(TERMS) * len(ratios)].reshape(len(inputs), len(TERMS), -1)
    found = terms[:, TERMS.index("agrees")] + terms[:, TERMS.index("differs")]

    links, checked = {frozenset(link) for link in grader.links.tolist()}, []
    for edge, evidence in zip(partition.edges, found, strict=True):
        pairs = members_between(partition, edge)
        linked = np.array([frozenset(pair) in links for pair in pairs])
        # A link counts in full. All the pairs, as a sample, stand for those that are none.
        weights = linked + np.mean(~linked)
        expected = []
        for ratio, levels in zip(ratios, grader.grade(np.array(pairs)).levels.T, strict=True):
            has = levels != BLANK
            expected.append(np.average(ratio[levels[has]], weights=weights[has]) if any(has) else 1)
        np.testing.assert_allclose(evidence, np.log(expected), atol=1e-4)
        checked.append(len(pairs) > 1 and linked.all())
    assert any(checked)
    assert found.min() < -1 < 1 < found.max()


def test_clusters_of_one_have_the_evidence_of_their_pair(grader, variation, partition_of):
    of_clusters = between(partition_of(np.arange(len(grader))), variation, grader.links)
    of_pairs = alone(grader, variation, grader.links, grader.link_grades)
    np.testing.assert_allclose(of_clusters.inputs, of_pairs.inputs, atol=1e-5)
    assert of_pairs.inputs.std(axis=0).max() > 1

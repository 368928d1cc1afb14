"""The parts of the matcher, against dense arithmetic and brute force."""

import numpy as np
import pytest

from relprior.records.features.fields import pair_fields
from relprior.records.labels import Labels
from relprior.records.tables import pair_keys, tables_of
from relprior.records.version1 import candidates, sampling
from relprior.records.version1.asking import pool_of
from relprior.records.version1.model import best_threshold, prepare, train


@pytest.fixture(scope="module")
def prepared(people):
    tables = tables_of(*people, "id")
    fields = pair_fields(tables, {}, [])
    return prepare(tables, fields), fields


def truth(comparer, pairs):
    ids = np.concatenate([side.ids for side in comparer.encoded.tables.sides])
    return ids[pairs[:, 0]] == ids[pairs[:, 1]]


def test_the_sparse_layer_is_the_dense_one(prepared):
    comparer, _ = prepared
    pairs, rng = comparer.candidates.pairs[::20], np.random.default_rng(0)
    deviations = [rng.normal(size=len(block.hashes)) for block in comparer.encoded.blocks]
    comparison, units = comparer.compare(pairs, deviations), []
    for k, block in enumerate(comparer.encoded.blocks):
        dense = block.features.toarray() * block.rarity**2
        u, v = (dense / np.maximum(dense.sum(axis=1, keepdims=True), 1e-30))[pairs.T]
        filled = (u.any(axis=1) & v.any(axis=1))[:, None]
        lacking = np.maximum(u - (v > 0), 0) * filled, np.maximum(v - (u > 0), 0) * filled
        sums = np.sort(np.column_stack([side.sum(axis=1) for side in lacking]))
        np.testing.assert_allclose(comparison.agreement[:, k], (1 - sums) * filled, atol=1e-5)
        np.testing.assert_allclose(
            comparison.deviation[:, k], sum(lacking) @ deviations[k], atol=1e-5
        )
        units.append(sum(lacking))
    np.testing.assert_allclose(comparer.hidden(pairs).toarray(), np.hstack(units), atol=1e-6)


def test_leads_are_those_of_comparing_all_pairs(prepared):
    found = prepared[0].candidates
    similarity = (found.vectors[:120] @ found.vectors[120:].T).toarray()
    for (i, j), leads in zip(found.pairs, found.leads(found.pairs, found.similarity), strict=True):
        rivals = np.delete(similarity[i], j - 120).max(), np.delete(similarity[:, j - 120], i).max()
        np.testing.assert_allclose(leads, np.sort(similarity[i, j - 120] - rivals), atol=1e-5)


def test_the_search_finds_the_matches_even_on_a_small_budget(two_tables, monkeypatch):
    monkeypatch.setattr(candidates, "BUDGET", 60)
    tables = tables_of(*two_tables(1000), "id")
    comparer = prepare(tables, pair_fields(tables, {}, []))
    assert truth(comparer, comparer.candidates.pairs).sum() >= 0.99 * 500
    assert len(comparer.candidates.pairs) <= 16 * 1000


def test_a_sample_of_the_candidates_teaches_what_all_of_them_do(prepared, monkeypatch):
    whole = train(*prepared, Labels.none())
    monkeypatch.setattr(sampling, "_MOST_BLOCKS", 10_000)
    assert len(sampling.sample_of(prepared[0]).pairs) < len(prepared[0].candidates.pairs) / 2
    np.testing.assert_allclose(
        train(*prepared, Labels.none()).readout.tied, whole.readout.tied, atol=0.1
    )


def test_the_evidence_adds_up_to_the_logit(prepared):
    comparer, pairs = prepared[0], prepared[0].candidates.pairs[:200]
    model = train(*prepared, Labels(pairs, truth(comparer, pairs)))
    total = model.evidence(comparer, pairs).sum(axis=1) + model.readout.tied[-1]
    np.testing.assert_allclose(total, model.logits(comparer, pairs), atol=1e-4)


def test_no_cut_has_a_higher_expected_f1_than_the_threshold():
    p = np.random.default_rng(0).beta(0.1, 0.2, 300)

    def expected_f1(threshold):
        return 2 * p[p >= threshold].sum() / ((p >= threshold).sum() + p.sum())

    assert expected_f1(best_threshold(p, np.ones(300))) == max(map(expected_f1, p))


def test_questions_are_doubtful_and_never_repeat(prepared):
    comparer, _ = prepared
    pool, asked = pool_of(comparer), np.empty((0, 2), np.intp)
    for _ in range(6):
        question = pool.most_informative(
            Labels(asked[::2], truth(comparer, asked[::2])), asked[1::2]
        )
        assert 0.01 < question.probability < 0.99
        asked = np.vstack([asked, question[:2]])
    assert len(set(pair_keys(asked))) == 6
    assert pool.most_informative(Labels.none(), comparer.candidates.pairs) is None

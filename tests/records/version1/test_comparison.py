"""The comparison and the search of format 1, against dense arithmetic and brute force."""

import numpy as np
import pytest

from relprior.records.features.fields import Field
from relprior.records.tables import tables_of
from relprior.records.version1 import candidates
from relprior.records.version1.comparison import Comparer
from relprior.records.version1.encoding import Lookup, encode, layout

KINDS = {"first_name": "text", "last_name": "text", "born": "date", "phone": "code", "city": "text"}
FIELDS = [Field((name,), (name,), kind) for name, kind in KINDS.items()]


def prepare(left, right):
    """Return a comparer whose rarities are counted in these tables."""
    tables, none = tables_of(left, right, "id"), Lookup(np.empty(0, np.int32), np.empty(0))
    rarities = [
        Lookup(block.hashes, 1 - np.log(block.features.sum(axis=0)) / np.log(len(tables) + 1))
        for block in encode(tables, FIELDS, [none] * len(layout(FIELDS))).blocks
    ]
    encoded = encode(tables, FIELDS, rarities)
    return Comparer(encoded, candidates.search(encoded))


@pytest.fixture(scope="module")
def comparer(people):
    return prepare(*people)


def truth(comparer, pairs):
    ids = np.concatenate([side.ids for side in comparer.encoded.tables.sides])
    return ids[pairs[:, 0]] == ids[pairs[:, 1]]


def test_the_sparse_layer_is_the_dense_one(comparer):
    pairs, rng = comparer.candidates.pairs[::20], np.random.default_rng(0)
    deviations = [rng.normal(size=len(block.hashes)) for block in comparer.encoded.blocks]
    comparison = comparer.compare(pairs, deviations)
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


def test_leads_are_those_of_comparing_all_pairs(comparer):
    found = comparer.candidates
    similarity = (found.vectors[:120] @ found.vectors[120:].T).toarray()
    all_leads = found.leads(found.pairs, found.similarity_of(found.pairs))
    for (i, j), leads in zip(found.pairs, all_leads, strict=True):
        rivals = np.delete(similarity[i], j - 120).max(), np.delete(similarity[:, j - 120], i).max()
        np.testing.assert_allclose(leads, np.sort(similarity[i, j - 120] - rivals), atol=1e-5)


def test_the_search_finds_the_matches_even_on_a_small_budget(two_tables, monkeypatch):
    monkeypatch.setattr(candidates, "BUDGET", 60)
    comparer = prepare(*two_tables(1000))
    assert truth(comparer, comparer.candidates.pairs).sum() >= 0.99 * 500
    assert len(comparer.candidates.pairs) <= 16 * 1000

import numpy as np
import pytest
from scipy import sparse

from relprior.records.features import comparison, vectors
from relprior.records.features.comparison import Comparer
from relprior.records.features.encoding import encode, layout
from relprior.records.features.fields import find_fields
from relprior.records.features.values import read_values
from relprior.records.features.views import VIEWS, VIEWS_OF
from relprior.records.tables import tables_of

PAIRS = np.argwhere(np.ones((240, 240)))


def dense(sets):
    """Return a row for each set, with the rarities of its features."""
    features = sorted(set().union(*sets))
    has = np.array([[feature in each for feature in features] for each in sets])
    return has * (1 - np.log(has.sum(axis=0)) / np.log(len(sets) + 1))


def test_shared_weights_are_those_of_plain_sets_of_features(people, monkeypatch):
    monkeypatch.setattr(comparison, "_PAIRS_AT_ONCE", 7000)
    tables = tables_of(*people, "id")
    fields = find_fields(tables, {}, [], {})
    values = read_values(tables, fields)
    comparer = Comparer(encode(tables, fields, values))
    shared = comparer.compare(PAIRS).shared
    for k, (field, view) in enumerate(layout(fields)):
        having = [n for n, each in enumerate(fields) if view in VIEWS_OF[each.kind]]
        texts = zip(
            *(values[n].text for n in ([field] if field in having else having)), strict=True
        )
        rarities = dense([{f for text in row for f in VIEWS[view](text)} for row in texts])
        expected = rarities @ rarities.T
        np.testing.assert_allclose(shared[:, k], expected.ravel(), rtol=1e-5)
        np.testing.assert_allclose(comparer.totals[:, k], expected.diagonal(), rtol=1e-5)
    assert shared[PAIRS[:, 0] != PAIRS[:, 1]].any(axis=0).mean() > 0.5


def test_cosines_and_containment_are_those_of_the_summed_blocks(encoded, people, monkeypatch):
    monkeypatch.setattr(vectors, "_ROWS_AT_ONCE", 50)
    found, sums = encoded(*people), sparse.csr_array((240, 2**34))
    for block in found.blocks + found.cells:
        if block.view in vectors._SEARCHED:
            space, weight = vectors._SEARCHED[block.view]
            rows = block.features[block.codes].toarray() * block.rarity
            rows *= weight / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1) ** 0.3
            row, column = rows.nonzero()
            columns = block.hashes[column].astype(np.int64) + space * 2**32
            sums += sparse.csr_array((rows[row, column], (row, columns)), sums.shape)
    u = sparse.csr_array((sums.data, np.unique_inverse(sums.indices)[1], sums.indptr)).toarray()
    squares = (u**2).sum(axis=1, keepdims=True)
    share = u**2 @ (u > 0).T / squares
    u /= np.sqrt(squares + 0.1 * np.median(squares[np.unique(found.content, return_index=True)[1]]))
    _, similarity, containment = Comparer(found).compare(PAIRS)
    np.testing.assert_allclose(similarity, (u @ u.T).ravel(), rtol=1e-4)
    np.testing.assert_allclose(containment.T, [share.ravel(), share.T.ravel()], rtol=1e-4)


def test_turning_a_pair_round_changes_not_one_bit(encoded, people):
    compare = Comparer(encoded(*people)).compare
    one, other = compare(PAIRS), compare(PAIRS[:, ::-1])
    np.testing.assert_equal(one, other._replace(containment=other.containment[:, ::-1]))


def test_a_value_in_the_wrong_column_counts_in_the_cosine_and_the_joined_blocks(encoded):
    table = {"title": ["lens kx-250", "owl", "fox"], "remark": ["owl", "lens kx250", "hen"]}
    shared, similarity, _ = Comparer(encoded(table)).compare(np.array([[0, 1], [0, 2]]))
    assert (shared[0] > 0).tolist() == [False] * 8 + [True] * 2
    assert similarity[0] > 0.5
    assert similarity[1] == 0


@pytest.mark.parametrize("pairs", [[], [[0, 0], [0, 1], [1, 0]]])
def test_a_blank_record_shares_nothing(encoded, pairs):
    found = Comparer(encoded({"title": ["", "fox"]})).compare(np.reshape(pairs, (-1, 2)))
    assert [(len(each), each.any()) for each in found] == [(len(pairs), False)] * 3

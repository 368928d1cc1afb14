import numpy as np

import relprior as rp
from relprior.models.table import assessment


def test_a_bounded_sample_is_split_and_no_held_out_row_is_searched(monkeypatch):
    X = np.random.default_rng(0).random((400, 2))
    y = X[:, 0] > X[:, 1]
    classifier = rp.TableClassifier(random_state=0).fit(X, y)
    seen, learn = [], assessment.learn

    def spy(encoder, V, *rest, **options):
        seen.append(V.shape[1])
        return learn(encoder, V, *rest, **options)

    monkeypatch.setattr(assessment, "learn", spy)
    monkeypatch.setattr(assessment, "MOST_ROWS", 200)
    accuracy = assessment.assess(classifier, X.T, y)
    assert accuracy.rows in (39, 40)
    assert seen == [accuracy.trained] == [200 - accuracy.rows]
    assert accuracy.right >= accuracy.rows - 2 > accuracy.commonest

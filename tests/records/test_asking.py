import numpy as np

from relprior.records.features.fields import find_fields
from relprior.records.labels import Labels
from relprior.records.labels.asking import Pool
from relprior.records.model import prepare
from relprior.records.tables import pair_keys, tables_of


def test_questions_are_doubtful_and_never_repeat(people):
    tables = tables_of(*people, "id")
    ids = np.concatenate([side.ids for side in tables.sides])
    pool = Pool(prepare(tables, find_fields(tables, {}, [], None), None))
    asked = np.empty((0, 2), np.intp)
    for _ in range(6):
        labels = Labels(asked[::2], ids[asked[::2, 0]] == ids[asked[::2, 1]])
        question = pool.most_informative(labels, asked[1::2])
        assert 0.001 < question.probability < 0.999
        asked = np.vstack([asked, question[:2]])
    assert len(set(pair_keys(asked))) == 6
    everything = np.argwhere(np.ones((120, 120))) + np.array([0, 120])
    assert pool.most_informative(Labels.none(), everything) is None

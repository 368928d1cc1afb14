import numpy as np

from relprior.records.lasting.ids import changes, lasting_ids


def ids(groups, earlier, highest=9, unchanged=None, rank=None):
    unchanged = np.array(earlier) > 0 if unchanged is None else np.array(unchanged)
    rank = np.arange(len(groups)) if rank is None else np.array(rank)
    return lasting_ids(np.array(groups), np.array(earlier), unchanged, rank, highest).tolist()


def test_a_merge_keeps_the_id_of_most_records_and_of_a_tie_the_lower():
    assert ids([1, 1, 1, 2, 2], [3, 8, 8, 6, 5]) == [8, 8, 8, 5, 5]


def test_a_split_leaves_the_id_with_most_of_its_records_however_many_are_new():
    assert ids([1, 1, 1, 2, 2], [4, 0, 0, 4, 4]) == [10, 10, 10, 4, 4]


def test_an_even_split_goes_by_what_is_unchanged_then_by_content_and_never_by_row():
    assert ids([1, 2], [4, 4], unchanged=[False, True]) == [10, 4]
    assert ids([1, 2], [4, 4], rank=[1, 0]) == [10, 4]
    assert ids([2, 1], [4, 4], rank=[0, 1]) == [4, 10]


def test_new_ids_start_above_the_highest_ever_issued():
    assert ids([1, 2, 3], [0, 2, 0], highest=70, rank=[2, 1, 0]) == [72, 2, 71]


def test_changes_list_all_but_entities_that_only_gained_or_lost_records():
    flows = [
        (1, 1),
        (1, 0),
        (2, 2),
        (2, 3),
        (4, 4),
        (11, 4),
        (11, 0),
        (5, 5),
        (5, 4),
        (10, 0),
        (10, 0),
    ]
    now, earlier = np.array(flows).T
    assert changes(now, earlier, np.array([1, 1, 2, 3, 4, 4, 4, 5, 6, 6])).rows() == [
        ("new", 10, None, 2),
        ("merged", 2, 3, 1),
        ("split", 11, 4, 1),
        ("moved", 5, 4, 1),
        ("gone", None, 6, 2),
    ]

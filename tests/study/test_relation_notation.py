import pytest

import relprior as rp
from relprior.errors import InputError
from relprior.study.relation_notation import relation_on, spelling


@pytest.mark.parametrize(
    ("task", "typed", "meant"),
    [
        ("equality", "reversal", rp.reversal(3)),
        ("xor", " Equality+REVERSAL (3)", rp.equality(3) + rp.reversal(3)),
        ("equality", "permutation", rp.permutation([1, 2, 0])),
        ("equality", "permutation([2,0, 1])", rp.permutation([2, 0, 1])),
        ("equality", "slots", rp.slots(2, 3)),
        ("equality", "slots(3, 2)", rp.slots(3, 2)),
        ("aba-abb", "slots + compare([0], [8], 9)", rp.slots(3, 3) + rp.compare([0], [8], 9)),
        ("hierarchical-equality", "equality", rp.equality(6)),
    ],
)
def test_a_relation_is_written_as_in_python_or_sized_by_its_task(task, typed, meant):
    spelled = spelling("relation", typed)
    assert relation_on(task, 3, spelled) == meant
    assert spelling("relation", spelled) == spelled


@pytest.mark.parametrize(
    "typed",
    [3, "", "equality +", "compare", "slots(3)", "equality(1 0)", "equality(03)", "print(1)"],
)
def test_anything_else_is_refused(typed):
    with pytest.raises(InputError, match="or several of these"):
        spelling("relation", typed)


@pytest.mark.parametrize(
    ("task", "spelled", "message"),
    [
        ("equality", "equality(4)", "reads 8 features, but a row of 'equality' has 6"),
        ("aba-abb", "reversal", "has 9 at n = 3"),
        ("equality", "permutation([0, 0, 1])", "lacks 2"),
        ("equality", "slots(999999999, 2)", "the limit is"),
    ],
)
def test_a_relation_must_fit_its_task(task, spelled, message):
    with pytest.raises(InputError, match=message):
        relation_on(task, 3, spelled)

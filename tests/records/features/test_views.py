import pytest

from relprior.records.features.views import VIEWS


def features(view, value):
    return set(VIEWS[view](value))


@pytest.mark.parametrize("view", VIEWS)
def test_a_blank_has_no_features(view):
    assert not features(view, "")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("robert", "bob"),
        ("r", "robert"),
        ("r smith", "bob smith"),
        ("william", "bill"),
        ("jorg", "joerg"),
    ],
)
def test_a_name_has_nothing_that_its_other_form_lacks(one, other):
    assert set() < features("nicknames", one) <= features("nicknames", other)


@pytest.mark.parametrize(
    ("other", "shared"), [("roberta", {"r"}), ("richard", {"r"}), ("william", set())]
)
def test_other_names_share_at_most_an_initial(other, shared):
    assert features("nicknames", "robert") & features("nicknames", other) == shared


def test_a_year_of_two_digits_meets_both_centuries():
    short, old, new = (features("date_parts", f"{year}-06-24") for year in (71, 1871, 1971))
    assert old != new
    assert short == old & new

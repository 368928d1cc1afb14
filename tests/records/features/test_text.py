import pytest

from relprior.records.features.text import plain


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("José Núñez", "JOSE  NUNEZ"),
        ("Jose\u0301", "José"),
        ("Straße", "STRASSE"),
        ("Øystein Łukasz", "oystein lukasz"),
        ("İSTANBUL", "ıstanbul"),
        ("Иван Петров", "Ivan Petrov"),
        ("ΟΔΥΣΣΈΑΣ", "οδυσσέας"),
        ("ＡＢＣ１２", "abc12"),
        ("مُحَمَّد ٣", "محمد 3"),
        ("Ben &amp; Jerry&#39;s", "Ben & Jerry’s"),
    ],
)
def test_two_spellings_of_one_text_become_one(one, other):
    assert plain(one) == plain(other) != ""


@pytest.mark.parametrize(
    ("one", "other"), [("张伟", "章伟"), ("राम", "रमा"), ("007", "7"), ("NA", "")]
)
def test_different_texts_stay_different(one, other):
    assert plain(one) != plain(other)

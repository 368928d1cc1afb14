"""Classes, however carelessly they were typed."""

import pytest

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.labels import to_labels
from relprior.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("error::relprior.errors.RelpriorWarning")


@pytest.fixture
def labels(tmp_path):
    def labels(cells):
        path = tmp_path / "table.csv"
        path.write_text("x;y\n" + "".join(f"1;{cell}\n" for cell in cells), encoding="utf-8")
        return to_labels(read_table(path), 1).to_list()

    return labels


@pytest.mark.parametrize(
    ("usual", "stray"),
    [("same", "Same"), ("same", "same."), ("1", "1.0"), ("no go", "no  go"), ("é", "e\u0301")],
)
def test_a_stray_spelling_joins_the_commonest_with_a_warning(labels, usual, stray):
    with pytest.warns(RelpriorWarning, match="is taken to be the class"):
        assert labels([stray, usual, usual, "z", "z"]) == [usual] * 3 + ["z"] * 2


@pytest.mark.parametrize("classes", [["A", "a"], ["01", "1", "10"], ["1.1", "1.10", "NA"]])
def test_different_codes_stay_different(labels, classes):
    assert labels(classes * 2) == classes * 2


def test_a_class_of_one_row_is_pointed_out(labels):
    with pytest.warns(RelpriorWarning, match="line 4, column 'y' is the only row of .* 'smae'"):
        labels(["same", "same", "smae"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["a", "", "b"], "line 3, column 'y' is empty"),
        (["a", " a ", "a"], "column 'y' has one class, 'a'"),
        (range(40), "40 different values in 40 rows"),
    ],
)
def test_a_column_that_is_no_target_is_refused(labels, cells, message):
    with pytest.raises(InputError, match=message):
        labels(cells)

"""However a sequence is held, it has the same items."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

from relprior import InputError
from relprior.models.sequences.items import Numbering, as_sequences

READINGS = [0.1, 20.7, 0.1, 2.0**30, np.nan]
HOLDERS = {
    "array": np.array(READINGS, np.float32),
    "NumPy scalars": list(np.array(READINGS, np.float32)),
    "tensor": torch.tensor(READINGS),
    "tensor scalars": list(torch.tensor(READINGS)),
    "pandas": pd.Series(READINGS, dtype="float32"),
    "pandas with NA": pd.Series(READINGS, dtype="Float32"),
    "Polars": pl.Series(READINGS, dtype=pl.Float32, nan_to_null=True),
    "decimals": [Decimal(str(reading)) for reading in READINGS],
}


@pytest.mark.parametrize("sequence", HOLDERS.values(), ids=HOLDERS)
def test_numbers_of_any_type_are_the_numbers_that_were_written(sequence):
    [items] = as_sequences([sequence])
    assert items == [0.1, 20.7, 0.1, 2**30, None]
    assert {type(item) for item in items} <= {float, int, type(None)}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_not_read_as_the_names_of_its_columns(frame):
    for sequences in (frame({"event": [1, 2]}), [frame({"event": [1, 2]})]):
        with pytest.raises(InputError, match="fit_events"):
            as_sequences(sequences)


def test_a_flat_tensor_is_told_to_go_in_a_list():
    with pytest.raises(InputError, match="in a list of its own"):
        as_sequences(torch.arange(3))


def test_tiny_numbers_stay_apart_but_a_rounding_error_is_zero():
    farads = [0, 1e-12, 4.7e-10]
    numbering = Numbering.of(farads)
    assert numbering.items(numbering.tokens(farads).tolist()) == farads
    assert Numbering.of([0.1, 0.1 + 0.2 - 0.3]).token(0.1 + 0.2 - 0.3) == 0

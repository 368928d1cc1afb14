"""A SequenceModel in a model file."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from relprior.checks import real_number, whole_number
from relprior.errors import InputError
from relprior.models.classifier_file import SEQUENCE_KIND
from relprior.models.sequences.committee import MOST_NETWORKS, Committee
from relprior.models.sequences.items import MOST_DECIMALS, Numbering
from relprior.models.sequences.network import Network, Shape
from relprior.nn.repeats.voter import LONGEST_LAG
from relprior.storage.model_file import ModelFile

VERSION = 2


class SequenceState(NamedTuple):
    """All that a fitted SequenceModel is."""

    parameters: dict[str, Any]
    numbering: Numbering
    committee: Committee
    held_out_bits: float
    columns: dict[str, Any] | None


def encode(state: SequenceState) -> ModelFile:
    """Return the content of the file that holds `state`."""
    description = {
        "parameters": state.parameters,
        "decimals": state.numbering.decimals,
        "others": [_written(item) for item in state.numbering.others],
        "networks": len(state.committee),
        "window": state.committee.window,
        "held_out_bits": state.held_out_bits,
        "columns": state.columns,
    }
    arrays = {name: each.numpy(force=True) for name, each in state.committee.state_dict().items()}
    return ModelFile(SEQUENCE_KIND, description, arrays, VERSION)


def decode(model: ModelFile) -> SequenceState:
    """Return the state in a file. Raise a ValueError or a LookupError if it is damaged."""
    description = model.description
    if (decimals := description["decimals"]) is not None:
        whole_number("decimals", decimals, least=0, most=MOST_DECIMALS)
    numbering = Numbering(decimals, {})
    numbering.tokens([_read(item) for item in description["others"]])
    if not all(np.isfinite(array).all() for array in model.arrays.values()):
        raise ValueError("a weight is not a finite number")
    arrays = {name: torch.tensor(array) for name, array in model.arrays.items()}
    window = whole_number("window", description["window"], least=0, most=LONGEST_LAG)
    shape = Shape(
        arrays["0.known"], arrays["0.steps"], arrays["0.embedding.weight"].shape[1], window
    )
    numbering.items(shape.known.tolist())  # Each known token must have its item.
    count = whole_number("networks", description["networks"], most=MOST_NETWORKS)
    with torch.device("meta"):
        networks = nn.ModuleList(members := [Network(shape) for _ in range(count)])
    try:
        networks.load_state_dict(arrays, assign=True)
    except RuntimeError as error:
        raise ValueError("its weights do not fit together") from error
    bits = real_number("held_out_bits", description["held_out_bits"])
    return SequenceState(
        description["parameters"], numbering, Committee(members), bits, description["columns"]
    )


def _written(item: Hashable) -> Any:
    if isinstance(item, tuple):
        return [_written(part) for part in item]
    if item is None or isinstance(item, str | int | float):
        return item
    raise InputError(
        "A model file holds items that are strings, numbers, None or tuples of them, but "
        f"{item!r:.60} is a {type(item).__name__}. Fit on str(item), and save that model."
    )


def _read(item: Any) -> Hashable:
    return tuple(map(_read, item)) if isinstance(item, list) else item

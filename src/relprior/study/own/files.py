"""Read the data set that a study file names: tables, or NumPy's .npz archives."""

import difflib
import io
import os
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relprior.errors import InputError, RelpriorWarning
from relprior.study.own.column_relations import compares_halves
from relprior.study.own.dataset import Dataset, Rows, dataset_of, rows_of
from relprior.study.toml_keys import KEYS, STUDY_KEYS
from relprior.tables.formats.archives import is_zip, members
from relprior.tables.labels import to_known_labels, to_labels
from relprior.tables.limits import check_cells
from relprior.tables.numbers import to_numbers
from relprior.tables.pairing import pair_columns
from relprior.tables.reading import read_bytes, read_table
from relprior.tables.selection import besides, is_id, select
from relprior.tables.table import Table, folded, listed

MAX_TEST_SETS = 100

Arrays = Mapping[str, NDArray]


class Layout(NamedTuple):
    """The keys of a task that say where in a file its rows are."""

    target: str | None
    left: list[str]
    right: list[str]
    columns: list[str]
    groups: list[str]
    sheet: str | None
    encoding: str | None


TASK_KEYS = ("train", "test", "relation", *Layout._fields)


def read_dataset(keys: Mapping[str, Any], folder: Path) -> Dataset:
    """Return the data that a task's keys name. Its paths are relative to `folder`."""
    layout, test = _layout(keys), keys.get("test", {})
    path = _path("train", keys.get("train"), folder)
    if isinstance(test, list):
        stems = [_path("test", each, folder).stem for each in test]
        test = dict(zip(stems if len(set(stems)) == len(test) else map(str, test), test))  # noqa: B905
    named = test if isinstance(test, Mapping) else {"test": test}
    if len(named) > MAX_TEST_SETS:
        raise InputError(f"test names {len(named):,} sets, and the limit is {MAX_TEST_SETS}.")
    paths = {name: _path("test", each, folder) for name, each in named.items()}

    if (arrays := _arrays(path)) is None:
        given = keys.get("relation", "equality")
        paired = any(map(compares_halves, given if isinstance(given, list) else [given]))
        return _from_tables(path, paths, layout, paired)
    groups = layout.groups or ["groups"] * ("groups" in arrays)
    train, tests = _array_rows(path, arrays, layout, groups), {}
    if not paths and (unread := [name for name in arrays if "test" in name.lower()]):
        message = (
            f"The task names no test file, so training rows are held out, and not {listed(unread)} "
            f"of {path}. Save a test set as a file of its own, and name it under test."
        )
        warnings.warn(message, RelpriorWarning, stacklevel=2)
    for name, test_path in paths.items():
        if (found := _arrays(test_path)) is None:
            raise InputError(f"{path} is an .npz file, but {test_path} is not. Save both alike.")
        tests[name] = _array_rows(test_path, found, layout, [])
        with suppress(InputError):  # A test set need not name its groups.
            tests[name] = _array_rows(test_path, found, layout, groups) if groups else tests[name]
    return dataset_of(train, tests)


def _layout(keys: Mapping[str, Any]) -> Layout:
    for name in (name for name in keys if name not in TASK_KEYS):
        if name in (*KEYS, *STUDY_KEYS):
            raise InputError(f"{name} is a key of the study. Move it above the first [task.NAME].")
        close = difflib.get_close_matches(str(name), TASK_KEYS, n=1)
        fix = f"Did you mean {close[0]!r}?" if close else f"Its keys are {', '.join(TASK_KEYS)}."
        raise InputError(f"{name!r} is not a key of a task. {fix}")

    def one(name: str) -> str | None:
        if not isinstance(value := keys.get(name), str | None):
            raise InputError(f"{name} must be one name, in quotes, but it is {value!r:.80}.")
        return value

    def several(name: str) -> list[str]:
        value = keys.get(name, [])
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in names):
            raise InputError(f"{name} must be a name or a list of names, but it is {value!r:.80}.")
        return names

    lists = map(several, ("left", "right", "columns", "groups"))
    left, right, columns, groups = lists
    if bool(left) != bool(right):
        raise InputError("left and right go together. Give both, or neither.")
    if left and columns:
        raise InputError(
            "columns lists the inputs, and so do left and right. To compare only some inputs, "
            'keep columns, and add a line such as relation = "compare(a_*, b_*)".'
        )
    if (target := one("target")) in left + right + columns + groups:
        raise InputError(f"{target!r} is the target, so it cannot also be an input or a group.")
    return Layout(target, left, right, columns, groups, one("sheet"), one("encoding"))


def _path(name: str, value: object, folder: Path) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        found = "missing" if value is None else f"{value!r:.80}"
        raise InputError(f'{name} must name a file, as in {name} = "pairs.csv", but it is {found}.')
    return folder / value


def _from_tables(path: Path, paths: Mapping[str, Path], layout: Layout, paired: bool) -> Dataset:
    if layout.target is None:
        raise InputError('target is missing. Name the column of classes, as in target = "same".')
    try:
        table, *others = (
            read_table(each, sheet=layout.sheet, encoding=layout.encoding, expected=[layout.target])
            for each in (path, *paths.values())
        )
        target = table.find(layout.target)
        groups = _selected(table, layout.groups, besides(table, target))
        rest = table.only([i for i in besides(table, target) if i not in groups])
        names = [rest.names[i] for i in _inputs(rest, layout, paired)]
    except InputError as error:  # Here the options of `relprior fit` are keys.
        message = re.sub(r"--left (?!and )(\S+) --right ", r"left = \1 and right = ", str(error))
        message = re.sub(r"--(left|right|sheet|encoding|target)\b", r"\1", message)
        raise InputError(message.replace(" To compare words, use --items.", "")) from None

    typed = set(map(folded, layout.left + layout.right + layout.columns))
    if ids := [name for name in names if is_id(name) and folded(name) not in typed]:
        message = (
            f"In {path}, a pattern makes inputs of {listed(ids)}. Ids can give the class away. "
            "Put them under groups, or name each in full if you mean it."
        )
        warnings.warn(message, RelpriorWarning, stacklevel=2)
    labels = to_labels(table, target)
    train = rows_of(str(path), _numbers(table, names), labels.to_numpy(), _groups(table, groups))
    tests = {}
    for name, other in zip(paths, others, strict=True):
        known = to_known_labels(other, other.find(layout.target), labels)
        tests[name] = rows_of(str(paths[name]), _numbers(other, names), known.to_numpy())
        with suppress(InputError):  # A test set need not name its groups.
            theirs = _groups(other, [other.find(table.names[i]) for i in groups])
            tests[name] = tests[name]._replace(groups=theirs)
    return dataset_of(train, tests, tuple(names))


def _inputs(table: Table, layout: Layout, paired: bool) -> list[int]:
    every = list(range(len(table.names)))
    if layout.columns:
        return list(dict.fromkeys(_selected(table, layout.columns, every)))
    kept = [i for i in every if layout.left or not is_id(table.names[i])]
    if not (paired or layout.left):
        return kept
    sides = (",".join(side) or None for side in (layout.left, layout.right))
    left, right = pair_columns(table.only(kept), None, *sides)
    return [kept[i] for i in left + right]


def _selected(table: Table, patterns: list[str], among: list[int]) -> list[int]:
    return [i for pattern in patterns for i in select(table, pattern, among)]


def _numbers(table: Table, names: list[str]) -> NDArray[np.float64]:
    return to_numbers(table, [table.find(name) for name in names])


def _groups(table: Table, columns: list[int]) -> NDArray | None:
    if len(columns) > 2:
        raise InputError(
            f"groups names {listed(table.names[i] for i in columns)}. Name one column, or one for "
            "each side of a pair."
        )
    for column in columns:
        if len(empty := (table.columns[column] == "").arg_true()):
            raise InputError(
                f"{table.place(empty[0], column)} is empty. Fill in the row's group, or delete "
                "the row."
            )
    cells = [[folded(cell) for cell in table.columns[i]] for i in columns]
    return np.array(cells).T if cells else None


def _arrays(path: Path) -> Arrays | None:
    """Return the arrays of an .npz file, each read when asked for; or None for any other file."""
    data = read_bytes(str(path))
    if data.startswith(b"\x93NUMPY"):
        raise InputError(f"{path} holds a single array. Save it with np.savez(path, X=X, y=y).")
    if not (is_zip(data) and any(name.endswith(".npy") for name in members(str(path), data))):
        return None
    # zipfile unpacks bzip2 and LZMA with no bound, and NumPy writes neither.
    methods = {file.compress_type for file in zipfile.ZipFile(io.BytesIO(data)).infolist()}
    if methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{path} is not compressed as NumPy does it. Save it with np.savez.")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _array_rows(path: Path, arrays: Arrays, layout: Layout, groups: list[str]) -> Rows:
    def joined(names: list[str]) -> NDArray:
        found = [_array(path, arrays, name) for name in names]
        check_cells(str(path), sum(array.size for array in found))
        if len(found) == 1:
            return found[0]
        try:
            return np.column_stack(found)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"In {path}, {listed(names)} cannot stand side by side: their shapes are "
                f"{', '.join(str(array.shape) for array in found)}. Give each the same rows."
            ) from error

    if layout.left and (left := joined(layout.left).shape) != (right := joined(layout.right).shape):
        raise InputError(f"In {path}, left has shape {left} and right {right}. Give both one.")
    inputs, target = layout.left + layout.right or layout.columns or ["X"], layout.target or "y"
    if twice := [name for name, count in Counter([*inputs, target]).items() if count > 1]:
        raise InputError(f"The inputs and the target name {listed(twice)} twice. Name each once.")
    return rows_of(str(path), joined(inputs), joined([target]), joined(groups) if groups else None)


def _array(path: Path, arrays: Arrays, name: str) -> NDArray:
    if name not in (names := list(arrays)):
        raise InputError(
            f"{path} has no array {name!r}. It has {listed(names)}. Save it with np.savez(path, "
            "X=X, y=y), or name its arrays with columns, target and groups."
        )
    try:
        return np.asarray(arrays[name])
    except (
        *(zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, TypeError),
        *(OSError, EOFError, MemoryError, OverflowError, RuntimeError, ValueError),
    ) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"In {path}, {name!r} holds Python objects, and to load those could run code. "
                "Save it as numbers, or as text with .astype(str)."
            ) from error
        raise InputError(
            f"{path} is damaged in {name!r} ({error!s:.200}). Save it again."
        ) from error

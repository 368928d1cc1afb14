"""Decode the bytes of a text file. chardet names their encoding."""

import re
import warnings
from itertools import islice

import chardet

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.table import quoted

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# What spreadsheets save. Given all that it knows, chardet reads Mac and DOS files as rarer ones.
_ENCODINGS = (
    *(*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "mac_roman", "cp850"),
    *("cp1251", "cp932", "gb18030", "cp949", "cp950", "cp1253", "cp1255", "cp1256"),
)
# chardet is not shown lines of plain ASCII. They would drown the few words that are evidence,
# and it takes a header that begins with BMI for a bitmap.
_ASCII_LINES = re.compile(rb"^(?:[\t\r\x1a\x1b -~]*+(?:\n(?!\0)|\Z))++", re.MULTILINE)


def decode(source: str, data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """Return the text in `data` and its encoding. Warn if that is a guess at a code page.

    A byte-order mark overrules the `encoding` given.
    """
    found = chardet.detect(
        _ASCII_LINES.sub(b"", data), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    used = found if found in _MARKED else encoding or found or "utf-8"
    try:
        text = data.decode(used).lstrip("\ufeff")
    except LookupError:
        raise InputError(
            f"There is no text encoding called {used!r}. Try one such as utf-8 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        if not (found or encoding):
            raise _not_text(source) from None
        line = data[: error.start].decode(used, "replace").count("\n") + 1
        raise InputError(
            f"{source}, line {line} is not {used} text: the file is cut short, or mixes "
            "encodings. Save it again as UTF-8, or name its encoding with --encoding."
        ) from None
    if re.match(r"\0?(?:[^\0]\0){4}", text):  # UTF-16 that was taken for something else.
        raise _not_text(source)
    if not encoding and not used.startswith("utf") and (cell := _doubtful_cell(text, used)):
        warnings.warn(
            f"{source} is not UTF-8, and was read as {used}, which gives {quoted(cell)}. "
            "If that is wrong, name its encoding with --encoding, such as cp1252 for Western text.",
            RelpriorWarning,
            stacklevel=2,
        )
    return text, used


def _not_text(source: str) -> InputError:
    return InputError(
        f"{source} is not a table: it is neither text, a workbook nor Parquet. Save the table as "
        "CSV, TSV, xlsx or Parquet. If it is text, name its --encoding, such as utf-16-le."
    )


def _doubtful_cell(text: str, used: str) -> str:
    """Return a cell beyond ASCII: if there is one, a cell that cp1252 would read otherwise."""
    found = re.finditer(r'(?<![^,;\t"\r\n])(?=[^,;\t"\r\n]*?[^\0-\x7f])[^,;\t"\r\n]+', text)
    cells = [cell[0] for cell in islice(found, 1000)]
    return min(
        cells, key=lambda cell: cell.encode(used) == cell.encode("cp1252", "replace"), default=""
    )

"""From the bytes of a text file to its characters."""

import codecs
import re
import warnings

import charset_normalizer

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.table import quoted

# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
_OTHER_SCRIPTS = ("cp1251", "cp932", "gb18030", "cp949", "cp950", "cp1253", "cp1255", "cp1256")
_SAMPLE = 2**16


def encoding_of(source: str, data: bytes) -> str:
    """Return the encoding of `data`. Warn if it had to be guessed."""
    return _marked(data) or _wide(data) or _narrow(source, data)


def decode(source: str, data: bytes, encoding: str | None = None) -> str:
    """Return the text in `data`. Warn if its encoding had to be guessed."""
    encoding = _marked(data) or encoding or encoding_of(source, data)
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except LookupError:
        raise InputError(
            f"There is no text encoding called {encoding!r}. Try one such as utf-8 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{source}, line {line} is not {encoding} text: the file is cut short, or mixes "
            "encodings. Save it again as UTF-8, or name its encoding with --encoding."
        ) from None


def _marked(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)


def _wide(data: bytes) -> str | None:
    """Recognise UTF-16 without a mark: every other byte of its digits and separators is 0."""
    sample = data[:_SAMPLE]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if abs(even - odd) > len(sample) / 16:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _narrow(source: str, data: bytes) -> str:
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", data[:_SAMPLE])) > len(data[:_SAMPLE]) / 50:
        raise InputError(
            f"{source} is not a table: it is neither text, a workbook nor Parquet. "
            "Save the table as CSV, TSV, xlsx or Parquet."
        )
    if data.isascii():
        return "utf-8"
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if broken <= beyond_ascii / 4:
        return "utf-8"
    cells = _cells_beyond_ascii(data)
    encoding = _guess(b"\n".join(cells))
    example = quoted(cells[0].decode(encoding, "replace"))
    warnings.warn(
        f"{source} is not UTF-8, and was read as {encoding}, which gives {example}. "
        "If that is wrong, name its encoding with --encoding.",
        RelpriorWarning,
        stacklevel=2,
    )
    return encoding


def _cells_beyond_ascii(data: bytes) -> list[bytes]:
    """Return the cells that are evidence of an encoding, which numbers would drown."""
    first = re.search(rb"[\x80-\xff]", data)
    start = max(first.start() - 40, 0) if first else 0
    cells = re.split(rb'[,;\t"\r\n]', data[start : start + 16 * _SAMPLE])
    return list(dict.fromkeys(cell for cell in cells if not cell.isascii()))[:500]


def _guess(sample: bytes) -> str:
    # Accents stand among plain letters. Other scripts are runs of high bytes.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if sum(len(run) for run in runs if len(run) > 2) < sum(map(len, runs)) / 3:
        oddities = {encoding: _oddities(sample, encoding) for encoding in _LATIN}
        best = min(_LATIN, key=oddities.__getitem__)
        if oddities[best] <= len(runs) / 10:
            return best
    # The detector needs a few hundred bytes before it weighs which language a text is in.
    repeated = b"\n".join([sample] * (1 + 512 // len(sample)))
    match = charset_normalizer.from_bytes(repeated, cp_isolation=[*_OTHER_SCRIPTS]).best()
    return match.encoding if match else "cp1252"


def _oddities(sample: bytes, encoding: str) -> int:
    """Count what no language writes: a sign or a lone accented capital inside a word."""
    text = sample.decode(encoding, "replace")
    inside = re.findall(r"(?<=[a-z])[^\0-\x7f](?=[a-z])", text)
    odd = sum(not (letter.islower() or letter in "’´–—\xa0\xad·") for letter in inside)
    return odd + text.count("\ufffd")

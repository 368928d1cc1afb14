"""How much memory a zipped workbook would take, measured before it is loaded."""

import re
import zipfile
from array import array
from string import digits
from typing import IO
from xml.parsers import expat

from relprior.errors import InputError
from relprior.tables.formats.archives import CHUNK, damage_reported, open_zip
from relprior.tables.limits import check_bytes, check_cells, check_shape

# The address of an xlsx row or cell that has content: its tag does not close itself.
_ADDRESS = re.compile(
    rb"""<(?:c|row|\w+:c|\w+:row)\s[^<>]*?\br\s*=\s*["']([A-Za-z]{0,9})(\d+)["'][^<>]*+(?<!/)>"""
)
_NO_ADDRESS = re.compile(rb"<(?:\w+:)?c(?:>|\s(?![^<>]*?\br\s*=)[^<>]*>)")
_SHARED_CELL = re.compile(rb"""\st\s*=\s*["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d+)\s*<""")


def check_zipped_workbook(source: str, data: bytes) -> tuple[int, int]:
    """Return the cells, empty ones too, and the bytes of shared text, unless they are too many."""
    with damage_reported(source):
        archive = open_zip(source, data)
        if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            raise InputError(
                f"{source} is an archive, but neither an xlsx or ods workbook nor a single "
                "zipped table. Save the table as CSV, TSV, xlsx or Parquet."
            )
        # Reading each member to its end also proves that its declared size is true.
        extents: list[tuple[int, int]] = []
        text = _shared_text_bytes(archive)
        for member in archive.infolist():
            if member.filename == "content.xml":
                sheets, repeated_text = _ods_extents(archive.open(member))
                extents, text = extents + sheets, text + repeated_text
            else:
                extents.append(_xlsx_extent(archive.open(member)))
        for rows, columns in extents:
            check_shape(source, rows, columns)
        check_cells(source, cells := sum(rows * columns for rows, columns in extents))
        check_bytes(source, text)
    return cells, text


def _xlsx_extent(part: IO[bytes]) -> tuple[int, int]:
    rows = columns = 0
    tail, is_sheet = b"", False
    while chunk := part.read(CHUNK):
        if b"sheetData" in tail + chunk:
            is_sheet = True
        if is_sheet and _NO_ADDRESS.search(tail + chunk):
            part.seek(0)
            return _counted_extent(part)
        if addresses := _ADDRESS.findall(tail + chunk):
            rows = max(rows, *(int(row) for row in {row for _, row in addresses}))
            columns = max(columns, *map(_column_number, {letters for letters, _ in addresses}))
        tail = chunk[-1000:]
    return rows, columns


def _counted_extent(sheet: IO[bytes]) -> tuple[int, int]:
    """Measure slowly, tag by tag: a row or cell with no address follows the one before it."""
    row = column = rows = columns = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, rows, columns
        name = tag.rpartition(":")[2]
        if name == "row":
            row, column = int(attributes.get("r", row + 1)), 0
        elif name == "c":
            letters = attributes.get("r", "").rstrip(digits)
            column = _column_number(letters.encode()) or column + 1
        elif name in ("v", "is"):
            rows, columns = max(rows, row), max(columns, column)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.ParseFile(sheet)
    return rows, columns


def _shared_text_bytes(archive: zipfile.ZipFile) -> int:
    """Return the size of an xlsx's text, which is stored once but loaded for each cell."""
    if "xl/sharedStrings.xml" not in archive.namelist():
        return 0
    # The markup between two strings' starts is counted too, which errs by a few bytes a cell.
    strings = archive.read("xl/sharedStrings.xml")
    starts = array("I", (tag.start() for tag in re.finditer(rb"<(?:\w+:)?si[\s>/]", strings)))
    starts.append(len(strings))
    total = 0
    for member in archive.infolist():
        part, tail = archive.open(member), b""
        while chunk := part.read(CHUNK):
            *found, rest = _SHARED_CELL.split(tail + chunk)
            used = map(int, found[1::2])
            total += sum(starts[i + 1] - starts[i] for i in used if i + 1 < len(starts))
            tail = rest[-1000:]
    return total


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))


def _ods_extents(content: IO[bytes]) -> tuple[list[tuple[int, int]], int]:
    """Return each sheet's rows and columns, and the size of the text with all its repeats."""
    extents = [(0, 0)]
    row = column = text = down = across = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, text, down, across

        def count(name: str) -> int:
            return max(int(attributes.get(name, 1)), 0)

        if tag == "table:table":
            row = 0
            extents.append((0, 0))
        elif tag == "table:table-row":
            down, across = count("table:number-rows-repeated"), 0
            row, column = row + down, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            across = count("table:number-columns-repeated")
            column += across
            if any(name.startswith("office:") for name in attributes):
                extents[-1] = row, max(extents[-1][1], column)
                characters(attributes.get("office:string-value", ""))
        elif tag == "text:s":
            text += count("text:c") * down * across

    def characters(found: str) -> None:
        nonlocal text
        text += len(found) * down * across

    def end(tag: str) -> None:
        nonlocal across
        if tag.endswith("table-cell"):
            across = 0

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.ParseFile(content)
    return extents, text

"""Workbooks (xlsx, xls and ods): each sheet as cells of text."""

import fastexcel
import polars as pl

from relprior.errors import InputError
from relprior.tables.formats.archives import is_zip, unpacked_size
from relprior.tables.formats.extents import check_zipped_workbook
from relprior.tables.formats.isolation import Allow, isolated
from relprior.tables.limits import check_shape, check_text
from relprior.tables.table import Grid, Origin, folded, listed, trimmed

_XLS_CELL_BYTES = 6  # The least that a filled cell takes.


def is_workbook(data: bytes) -> bool:
    """Say whether `data` begins as a workbook does."""
    return is_zip(data) or data.startswith(b"\xd0\xcf\x11\xe0")


def read_sheets(source: str, data: bytes, wanted: str | None) -> dict[str, Grid]:
    """Return, by name, the sheet that is `wanted`, or else all the visible ones."""
    return isolated(_load, source, data, wanted, failure=_unreadable(source))


def _load(allow: Allow, source: str, data: bytes, wanted: str | None) -> dict[str, Grid]:
    if is_zip(data):
        size = unpacked_size(source, data)
        allow(0, size)
        cells, text = check_zipped_workbook(source, data)
        allow(cells, size + text)
    else:
        allow(len(data) // _XLS_CELL_BYTES, len(data))
    try:
        book = fastexcel.read_excel(data)
        names = [n for n in book.sheet_names if wanted is None or folded(n) == folded(wanted)]
        if not names:
            raise InputError(
                f"{source} has no sheet {wanted!r}. Choose among {listed(book.sheet_names)}."
            )
        grids = {name: _grid(source, book, name, hidden_too=wanted is not None) for name in names}
    except fastexcel.FastExcelError as error:
        raise InputError(_unreadable(source, f" ({str(error).splitlines()[0]:.200})")) from error
    return {name: grid for name, grid in grids.items() if grid}


def _grid(source: str, book: fastexcel.ExcelReader, name: str, *, hidden_too: bool) -> Grid | None:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" and not hidden_too:
        return None
    check_shape(source, sheet.height, sheet.width)
    texts = sheet.to_polars()
    del sheet
    # One stray cell far below the table brings a million empty rows, which go no further.
    filled = texts.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series().arg_true()
    check_text(source, texts := texts[filled])
    exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()[filled]
    cells = pl.DataFrame(list(map(_spelled, texts, exact)))
    return Grid(Origin(f"{source}, sheet {name!r}"), trimmed(cells), filled.cast(pl.Int64) + 1)


def _unreadable(source: str, detail: str = "") -> str:
    return (
        f"{source} is not a workbook that can be read: it is damaged, or has a password{detail}. "
        "Save it again as xlsx or CSV."
    )


def _spelled(text: pl.Series, exact: pl.Series) -> pl.Series:
    """Spell numbers, truth values, dates and times as a spreadsheet shows them."""
    # fastexcel's text for a number stops at nine decimals, where a spreadsheet shows 15 digits.
    rounded = ((text.cast(pl.Float64, strict=False) != exact) & exact.is_finite()).arg_true()
    if len(rounded):
        text = text.scatter(rounded, [f"{number:.15g}" for number in exact.gather(rounded)])
    cell = pl.col(text.name)
    is_truth = cell.is_in(["true", "false"]) & exact.is_not_null()
    # A time of day is stored as a moment on the day before the calendar begins.
    moment = cell.str.replace(r"^1899-12-3[01] (\d\d:\d\d:\d\d)", "$1")
    moment = moment.str.replace(r"^(\d{4}-\d\d-\d\d)[ T]00:00:00$", "$1")
    spelled = pl.when(is_truth).then(cell.str.to_uppercase()).otherwise(moment)
    return text.to_frame().select(spelled).to_series()

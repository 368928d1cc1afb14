"""Damaged tables in each format, and the commands that read them."""

import datetime
import gzip
import io
import zipfile
from functools import cache
from pathlib import Path

import polars as pl
import xlsxwriter
from mutations import NUMBERS, PIECES, REALS, TEXTS, damaged_bytes, damaged_text

from relprior.cli import main
from relprior.tables.reading import read_table

ROWS = [["id", "name", "born", "a", "b", "y"]] + [
    [i, f"Zoë {'ABCDE'[i % 5]}son", f"19{70 + i % 5}-02-11", i % 3 / 2, i % 2, "ny"[i % 6 == 0]]
    for i in range(1, 13)
]


def make(rng, path):
    data = rng.choice([text] * 12 + [archive, archive, xlsx, ods, xls, parquet, parquet])(rng)
    path.write_bytes(data)


def use(path):
    table = read_table(path)
    if len(table) < 100 and path.stat().st_size % 4 == 0:
        main(["link", str(path), "-o", f"{path}.csv"])
        fit = ["fit", str(path), "--target", "y", "--epochs", "1", "-o", f"{path}.model"]
        main([*fit, "--left", "a", "--right", "b"])


def text(rng):
    rows = [list(map(str, row)) for row in ROWS[: rng.choice([1, 2, 3, 5, 13, 13, 13])]]
    for _ in range(rng.choice([0, 1, 3, 20])):
        odd = rng.choice(rng.choice([NUMBERS, REALS, TEXTS, PIECES, [""]]))
        rng.choice(rows)[rng.randrange(6)] = str(odd)
    separator, cell = rng.choice(",,,;\t| "), rng.choice(["{}", "{}", '"{}"'])
    content = "".join(separator.join(map(cell.format, row)) + "\n" for row in rows)
    if rng.random() < 0.1:
        content = f"sep={rng.choice([separator, *PIECES])}\n{content}"
    if rng.random() < 0.7:
        content = damaged_text(rng, content)
    data = content.encode(rng.choice(["utf-8"] * 6 + ["utf-16", "utf-16-be", "cp1252"]), "replace")
    return damaged_bytes(rng, data) if rng.random() < 0.2 else data


def archive(rng):
    if rng.random() < 0.3:
        return damaged_bytes(rng, gzip.compress(text(rng), mtime=0))
    method = rng.choice([zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
    return damaged_bytes(rng, zipped({"table.csv": text(rng)}, method))


def xlsx(rng):
    return damaged_members(rng, xlsx_members())


def ods(rng):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        return (
            f'<table:table-cell table:number-columns-repeated="1" office:value-type="{kind}">'
            f'<text:p>{value}<text:s text:c="1"/></text:p></table:table-cell>'
        )

    start = '<table:table-row table:number-rows-repeated="1">'
    rows = "".join(f"{start}{''.join(map(cell, row))}</table:table-row>" for row in ROWS[:4])
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<m/>",
        "content.xml": "<office:document-content><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    return damaged_members(rng, members)


def xls(rng):
    return damaged_bytes(rng, (Path(__file__).parents[1] / "fixtures/table.xls").read_bytes())


def parquet(rng):
    frame = pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")
    kinds = [pl.Date, pl.Time, pl.Datetime("ms", "UTC"), pl.Duration("ms"), pl.Decimal(38, 2)]
    number = pl.lit(rng.choice([1, -1, 2**31 - 1, 2**62]), pl.Int64)
    extras = [number.cast(kind, strict=False) for kind in kinds]
    extras += [pl.col("name").cast(kind) for kind in (pl.Binary, pl.Categorical)]
    extra = rng.choice(extras)
    frame = frame.with_columns(x=rng.choice([extra, pl.concat_list(extra), pl.struct(extra)]))
    frame.write_parquet(file := io.BytesIO(), compression=rng.choice(["uncompressed", "zstd"]))
    return damaged_bytes(rng, file.getvalue()) if rng.random() < 0.8 else file.getvalue()


@cache
def xlsx_members():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": datetime.datetime(2024, 1, 1)})
        sheet = book.add_worksheet()
        for i, row in enumerate(ROWS[:4]):
            sheet.write_row(i, 0, [*row, datetime.date(2024, 1, i) if i else "seen"])
    with zipfile.ZipFile(file) as whole:
        return {name: whole.read(name).decode() for name in whole.namelist()}


def damaged_members(rng, members):
    """Damage the XML inside an archive that is itself sound, or now and then the archive."""
    if rng.random() < 0.1:
        return damaged_bytes(rng, zipped(members))
    read = ("sheet1.xml", "sharedStrings.xml", "workbook.xml", "styles.xml", "content.xml")
    name = rng.choice([name for name in members if name.endswith(read)])
    return zipped(members | {name: damaged_text(rng, members[name])})


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as whole:
        for name, content in members.items():
            whole.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()

"""Tables as people save them all read as the clean one."""

import datetime
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from relprior.errors import InputError, RelpriorWarning
from relprior.tables.reading import read_table

pytestmark = pytest.mark.filterwarnings("error::relprior.errors.RelpriorWarning")

CLEAN = "code,a,b,name\n007,1.5,2,NA\n008,3,4.25,Null\n009,5,6,Zoë\n"
ROWS = [line.split(",") for line in CLEAN.splitlines()]
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def rows(table):
    return [list(table.names), *map(list, zip(*table.columns, strict=True))]


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(sheets, top=1, left=1, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for i, row in enumerate(content):
            for j, value in enumerate(row):
                sheet.cell(top + i, left + j, value)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def xlsx(sheets, **parts):
    """Return a workbook whose sheets hold these rows of XML, which openpyxl would not write."""
    with zipfile.ZipFile(io.BytesIO(workbook({f"S{i}": [] for i in range(len(sheets))}))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    for i, content in enumerate(sheets, 1):
        sheet = f"<worksheet><sheetData>{content}</sheetData></worksheet>"
        members[f"xl/worksheets/sheet{i}.xml"] = sheet
    return zipped(members | {f"xl/{name}.xml": content for name, content in parts.items()})


def ods(table_rows):
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    content = (
        '<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x"><office:body>'
        f'<office:spreadsheet><table:table table:name="S">{table_rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def ods_row(cells, repeat=1):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    start = f'<table:table-row table:number-rows-repeated="{repeat}">'
    return start + "".join(map(cell.format, cells)) + "</table:table-row>"


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "padded": CLEAN.replace(",", " , "),
    "quoted and padded": "".join(" , ".join(f'"{c}"' for c in row) + "\n" for row in ROWS),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty columns": CLEAN.replace(",", ",,"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "title": "Orders, spring\n\n" + CLEAN,
    "padded title": "Orders,,,\nExported,2024,,\n,,,\n" + CLEAN,
    "title with commas over semicolons": "Orders, all, 2024\n" + CLEAN.replace(",", ";"),
    "comments": "# by me, for you, today\n# 2024\n" + CLEAN.replace("008", "# checked\n008"),
    "numpy header": "# " + CLEAN,
    "group names": "Key,Numbers,,Other\n" + CLEAN,
    "units": f"{HEADER}\n,(kg),[m],-\n{BODY}",
    "repeated header": CLEAN.replace("008", f"\ufeff{HEADER}\n008"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "markdown": "".join(f"| {' | '.join(row)} |\n" for row in [ROWS[0], ["---"] * 4, *ROWS[1:]]),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    **{name: CLEAN.encode(name) for name in ("utf-16-le", "utf-16-be")},
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"table.csv": CLEAN, "__MACOSX/._table.csv": "x"}),
    "xlsx": workbook({"S": ROWS}),
    "xlsx away from the corner": workbook({"S": [["Title"], [], *ROWS]}, top=4, left=3),
    "xlsx with a cover": workbook({"Cover": [["Orders"]], "S": ROWS, "Empty": []}),
    "xlsx with a hidden sheet": workbook({"S": ROWS, "Old": ROWS[:2]}, hidden=["Old"]),
    "ods": ods("".join(map(ods_row, ROWS))),
    "parquet": parquet(pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_table(read, form):
    assert rows(read(FORMS[form])) == ROWS


@pytest.mark.parametrize(
    "footer",
    [
        "Total,9.5,12.25,",
        ",9.5,12.25,Grand Total",
        "24,9.5,12.25,Sum",
        ",9.5,12.25,",
        "\nPrices in euros",
        "(3 rows)",
        "Source: me",
    ],
)
def test_a_footer_is_left_out_with_a_warning(read, footer):
    with pytest.warns(RelpriorWarning, match=r"line [56] looks like a total or a note"):
        assert rows(read(f"{CLEAN}{footer}\n")) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "a,b,grade\n1,2,average\n3,4,good\n5,6,average",
        "name,city,staff\nShell,London,9\nTotal,Paris,8",
        "id,firm\n1,Shell\n2,BP\n3,Total",
        "x,y\n1,0\n0,1\n0,0\n1,1",
        "x,y\nn/a,NA\n1,2\n3,4",
        "name,age\nAnn,-\nBo,2\nCy,4",
        "id,name,city\nr1,Ann,\nr2,,\n#3,,",
        "name,,city\nAnn,x,Rome\nBo,y,Oslo",
        "a,,c\nx,y,z\nu,v,w\nx,x,x",
        "first,second,third,rule\nle,di,le,ABA\nwi,je,je,ABB",
        "name\nAnn Lee\nBo Ek",
        "0,1,2,label\n1,0,1,1\n0,0,1,0",
        "a,b,tags\n1,2,x;y;z;w\n3,4,x;y;z;w",
        "x,x,y\n1,2,a\n3,4,b",
        "x,x,y\nn/a,none,a\n3,4,b\n5,6,c",
    ],
)
def test_rows_that_only_resemble_titles_or_totals_are_kept(read, text):
    assert rows(read(text)) == [line.split(",") for line in text.split("\n")]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["geändert", "Größe", "€5"]),
        ("cp1252", ["égal", "modifié"]),
        ("cp1250", ["Łódź", "zmiękły", "Wałęsa"]),
        ("mac_roman", ["geändert", "Müller"]),
        ("cp1251", ["совпадает", "изменено"]),
        ("cp932", ["同じです", "変更あり"]),
        ("gb18030", ["完全相同", "已经修改"]),
        ("cp949", ["같습니다", "변경됨"]),
    ],
)
def test_a_legacy_encoding_is_guessed_with_a_warning(read, encoding, names):
    text = "n,name\n" + "".join(f"{i},{name}\n" for i, name in enumerate(names))
    with pytest.warns(RelpriorWarning, match="--encoding"):
        assert read(text.encode(encoding)).columns[1].to_list() == names
    assert read(text.encode(encoding), encoding=encoding).columns[1].to_list() == names


def test_a_row_of_units_is_left_out_with_a_warning(read):
    with pytest.warns(RelpriorWarning, match="line 2 looks like a row of units"):
        assert rows(read(f"{HEADER}\n-,kg,EUR,\n{BODY}")) == ROWS


def test_decimal_commas_do_not_pass_for_separators(read):
    assert rows(read("a;b\n1,5;2,5\n3,5;4,5\n")) == [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]


def test_rows_know_their_lines_past_titles_and_quoted_line_breaks(read):
    table = read('Title\n\na,b\n1,"x\ny"\n\n2,"Big" Al\n3,5" nail\n')
    assert table.columns[1].to_list() == ["x\ny", '"Big" Al', '5" nail']
    assert table.positions.to_list() == [4, 7, 8]


def test_rows_know_their_place_in_a_sheet(read):
    table = read(workbook({"Data": ROWS}, top=5, left=2))
    assert table.place(1, 2).endswith("sheet 'Data', row 7, column 'b'")


def test_repeated_names_take_their_groups(read):
    table = read("Before,,After,,\nx,y,x,y,class\n1,2,3,4,p\n5,6,7,8,q\n")
    assert table.names == ("Before x", "Before y", "After x", "After y", "class")


@pytest.mark.parametrize(
    "text",
    [pd.DataFrame({"a": 5, "b": 6}, index=[1, 2, 4]).to_csv(), 'a,b\n"1",5,6\n"2",5,6\n"4",5,6'],
    ids=["pandas", "R"],
)
def test_an_index_is_a_column_with_no_name(read, text):
    assert rows(read(text)) == [["", "a", "b"], *([index, "5", "6"] for index in "124")]


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_typed_values_are_spelled_as_a_person_would(read, kind):
    spellings = [
        (3.0, "3"),
        (1.23456789012345, "1.23456789012345"),
        (1e-12, "1e-12"),
        (123456789012345, "123456789012345"),
        (True, "TRUE"),
        ("true", "true"),
        (datetime.date(2024, 2, 1), "2024-02-01"),
        (datetime.datetime(2024, 2, 1), "2024-02-01"),
        (datetime.datetime(2024, 2, 1, 3, 4, 5), "2024-02-01 03:04:05"),
        (datetime.time(3, 4), "03:04:00"),
        (None, ""),
    ]
    values = {f"c{i}": [value] for i, (value, _) in enumerate(spellings)}
    sheet = [list(values), [value for value, _ in spellings]]
    content = workbook({"S": sheet}) if kind == "xlsx" else parquet(pl.DataFrame(values))
    assert rows(read(content))[1] == [spelling for _, spelling in spellings]


def test_a_sheet_is_chosen_by_name_or_by_its_columns(read):
    content = workbook({"Notes": [["who", "what"], ["me", "this"]], "Data": ROWS})
    assert rows(read(content, sheet="data")) == rows(read(content, expected=["A"])) == ROWS
    with pytest.raises(InputError, match="'Notes', 'Data' with --sheet"):
        read(content)
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read(content, sheet="Other")


def test_a_short_row_is_padded_with_a_warning(read):
    with pytest.warns(RelpriorWarning, match="line 3 has only 2 of 3 cells"):
        assert rows(read("a,b,c\n1,2,3\n4,5\n6,7,8\n"))[2] == ["4", "5", ""]


def test_columns_are_found_whatever_their_case_and_spacing(read):
    table = read("Unit Price,x,X,d,d,e,e\n1,2,3,4,5,6,6\n")
    assert [table.find(name) for name in (" unit_PRICE", "x", "X", "e")] == [0, 1, 2, 5]
    with pytest.raises(InputError, match="2 different columns called 'd'"):
        table.find("d")
    with pytest.raises(InputError, match="Is 'Unit Price' the one"):
        table.find("Unit Prize")


FAULTS = {
    "is empty": "",
    "is empty. It": "\n,,\n",
    "no rows below it": HEADER,
    "line 1 should name the columns": "1,0.5,1,same\n0,2.5,1,other\n",
    "line 3 has 5 cells, but the header has 4": CLEAN.replace("4.25", "4,25"),
    "line 2 opens a quotation mark": CLEAN.replace("NA", '"NA'),
    "line 6 is not utf-8": (CLEAN + "1,2,3,ééééé\n").encode() + b"1,2,3,\xe9\n",
    "web page": "<html><table><tr><td>1</td></tr></table></html>",
    "is not a table": bytes(range(256)) * 9,
    "damaged, cut short": FORMS["xlsx"][:-50],
    "cut short or locked": FORMS["gzip"][:-12],
    "neither an xlsx": zipped({"a.csv": CLEAN, "b.csv": CLEAN}),
    "has a password": b"\xd0\xcf\x11\xe0" + bytes(600),
    "Parquet file that is damaged": FORMS["parquet"][:-9],
    "that is damaged or cut": b"PAR1" + bytes(60) + FORMS["parquet"][64:],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_file_gets_a_message_that_names_the_cause(read, message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*nothing\.csv"):
        read_table(tmp_path / "nothing.csv")


def test_a_small_file_that_spans_too_many_cells_is_refused(read):
    far_corner = openpyxl.Workbook()
    far_corner.active["A1"] = far_corner.active["XFD1048576"] = "x"
    far_corner.save(file := io.BytesIO())
    for content in (
        file.getvalue(),
        ods(ods_row("abc", repeat=10**9)),
        parquet(pl.select(pl.repeat(True, 6_000_000))),
        "a," * 10_000 + "\n1" * 10_000,
        '"a",' * 10_000 + "\n1" * 10_000,
    ):
        with pytest.raises(InputError, match=r"spans at least [\d,]+ (rows|cells)"):
            read(content)


def test_a_small_file_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    monkeypatch.setattr("relprior.tables.limits.MAX_BYTES", 2**20)
    text = "a,b\n" + "1,2\n" * 2**19
    for content in (
        text,
        gzip.compress(text.encode()),
        zipped({"table.csv": text}),
        zipped({"xl/workbook.xml": "", "xl/sharedStrings.xml": text}),
        parquet(pl.DataFrame({"one long cell": [text]})),
    ):
        with pytest.raises(InputError, match="limit of 1 MiB"):
            read(content)


def test_a_workbook_that_repeats_one_long_text_too_often_is_refused(read):
    cells = "".join(f'<row r="{i}"><c r="A{i}" t="s"><v>1</v></c></row>' for i in range(1, 601))
    strings = f"<sst><si><t>a</t></si><si><t>{'x' * 2**20}</t></si></sst>"
    with pytest.raises(InputError, match="holds more than the limit of 512 MiB, counted"):
        read(xlsx([cells], sharedStrings=strings))


def test_an_ods_sheet_that_repeats_one_long_text_too_often_is_refused(read):
    with pytest.raises(InputError, match="limit of 512 MiB"):
        read(ods(ods_row(["x" * 1000], repeat=10**6)))


def test_the_cells_of_all_sheets_count_together(read):
    sheet = '<row r="1000000"><c r="T1000000"><v>1</v></c></row>'
    with pytest.raises(InputError, match="60,000,000 cells"):
        read(xlsx([sheet] * 3))


def test_cells_without_addresses_count_toward_the_limit(read):
    cell = "<c><v>1</v></c>"
    cells = f"<row>{cell * 10_000}</row>" + f"<row>{cell}</row>" * 9_999
    with pytest.raises(InputError, match=r"spans at least (50|100),000,000 cells"):
        read(xlsx([cells]))


PEOPLE = "id,name,street,town\n" + "".join(f"A{i},Al,{i} High St,Rome\n" for i in range(8))


@pytest.mark.parametrize(
    "above",
    [
        "Exported by,admin,On 31 May 2024,\n,,,\n",
        "Report,People,North\nBy,admin,All\n\n",
        "Key,Person,Home,Home\n",
        "Key,Person,Home,\n",
    ],
)
def test_digits_in_text_show_which_row_is_the_header(read, above):
    assert rows(read(above + PEOPLE)) == rows(read(PEOPLE))


def test_a_later_record_without_digits_is_no_header(read):
    text = PEOPLE.replace(",town", ",").replace("A1,Al,1 High St", "B,Bo,Low St")
    assert read(text).names == ("id", "name", "street", "")


def test_a_first_record_with_missing_values_is_no_header(read):
    text = "name,name,born\nAl,Poe,NA\n" + "Bo,Li,1 May 1990\n" * 8
    assert read(text).names == ("name", "name", "born")


def test_a_count_below_the_table_is_no_record(read):
    with pytest.warns(RelpriorWarning, match="Count: 8"):
        assert len(read(PEOPLE + "Count: 8,,,\n")) == 8


@pytest.mark.parametrize("spelling", ['="007"', '"=""007"""'])
def test_a_cell_that_was_shielded_from_a_spreadsheet_is_its_text(read, spelling):
    assert rows(read(CLEAN.replace("007", spelling))) == ROWS


@pytest.mark.parametrize("start", ["BMI", "ID3", "MZ"])
def test_a_header_that_begins_like_a_binary_format_is_text(read, start):
    assert read(f"{start},Größe\n1,2\n").names == (start, "Größe")


def test_words_far_below_the_header_decide_the_code_page(read):
    text = "n,name\n" + "1,Smith\n" * 40_000 + "2,совпадает\n3,изменено\n"
    with pytest.warns(RelpriorWarning, match="read as cp1251, which gives 'совпадает'"):
        assert read(text.encode("cp1251")).columns[1][-1] == "изменено"


def test_a_byte_order_mark_overrules_the_encoding_given(read):
    assert rows(read(CLEAN.encode("utf-16"), encoding="cp1252")) == ROWS


def test_utf_16_of_numbers_with_no_mark_is_read_once_it_is_named(read):
    content = ("a,b\n" + "1.5,2.25\n" * 200).encode("utf-16-be")
    with pytest.raises(InputError, match="name its --encoding"):
        read(content)
    assert read(content, encoding="utf-16-be").names == ("a", "b")


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("json", '{"a": 1}'),
        ("uuid", "12345678-1234-4678-9234-567812345678"),
        ("india", "2024-02-01 08:34:05+05:30"),
        ("newfoundland", "2024-01-31 23:34:05-03:30"),
        ("bool8", "TRUE"),
        ("duration", "30:00:00"),
        ("sixteen letters", "abcdefghijklmnop"),
        ("tensor", "[1.0, 1.0]"),
    ],
)
def test_parquet_with_logical_and_extension_types_is_spelled(arrow_types, name, spelling):
    assert arrow_types.columns[arrow_types.find(name)].to_list() == [spelling, ""]


@pytest.fixture(scope="module")
def arrow_types():
    """PyArrow wrote this file: a row of values, and a row that is null but for its number."""
    return read_table(Path(__file__).parents[1] / "fixtures" / "arrow-types.parquet")


def test_an_error_cell_of_any_kind_is_empty(read):
    errors = "#N/A #DIV/0! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY! #UNKNOWN! #PYTHON!"
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    content = f"<row>{cell('a')}{cell('b')}</row>" + "".join(
        f'<row>{cell("x")}<c t="e"><v>{error}</v></c></row>' for error in errors.split()
    )
    assert rows(read(xlsx([content]))) == [["a", "b"], *[["x", ""]] * 10]


@pytest.mark.parametrize("date_1904", [False, True])
def test_times_and_durations_gain_no_date_in_either_calendar(read, date_1904):
    spellings = [
        (datetime.time(3, 4), "hh:mm", "03:04:00"),
        (0, "hh:mm", "00:00:00"),
        (1.25, "[h]:mm:ss", "30:00:00"),
        (-0.125, "[h]:mm:ss", "-03:00:00"),
        (1.5 / 86_400, "[mm]:ss.0", "00:00:01.5"),
        (datetime.date(2024, 2, 1), "yyyy-mm-dd", "2024-02-01"),
    ]
    with xlsxwriter.Workbook(file := io.BytesIO(), {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        for i, (value, shown, _) in enumerate(spellings):
            sheet.write(0, i, f"c{i}")
            sheet.write(1, i, value, book.add_format({"num_format": shown}))
    assert rows(read(file.getvalue()))[1] == [spelling for *_, spelling in spellings]


def test_times_and_durations_in_ods_are_spelled_as_in_xlsx(read):
    cell = '<table:table-cell office:value-type="time" office:time-value="{}"/>'.format
    cells = "".join(map(cell, ["PT03H04M00S", "PT30H05M00S", "-PT03H00M00S"]))
    table = read(ods(f"{ods_row('abc')}<table:table-row>{cells}</table:table-row>"))
    assert rows(table)[1] == ["03:04:00", "30:05:00", "-03:00:00"]


FIRMS = [["name", "city"], ["Acme", "Rome"], ["# 1 Plumbing", ""], ["Bolt", "Oslo"]]


@pytest.mark.parametrize(
    "content", ["\n".join(map(",".join, FIRMS)), workbook({"S": FIRMS})], ids=["csv", "xlsx"]
)
def test_a_record_that_begins_like_a_comment_is_kept_with_a_warning(read, content):
    with pytest.warns(RelpriorWarning, match="3 holds only '# 1 Plumbing'.*read as a record"):
        assert rows(read(content)) == FIRMS


def test_a_padded_comment_among_numbers_is_left_out_with_a_warning(read):
    with pytest.warns(RelpriorWarning, match="line 3 holds only '# checked'.*left out"):
        assert rows(read(CLEAN.replace("008", "# checked,,,\n008"))) == ROWS

import re
import time
from xml.etree import ElementTree

import polars as pl
import pytest
from scipy import stats

from relprior.study.report.drawing import Text, text_width
from relprior.study.report.estimates import Estimate
from relprior.study.report.exhibits import Entry, Plot, Table
from relprior.study.report.exports import Exports
from relprior.study.report.formats.csv import as_csv
from relprior.study.report.formats.latex import as_latex, escaped
from relprior.study.report.formats.pdf import as_pdf
from relprior.study.report.formats.svg import as_svg
from relprior.study.report.page import render, write_report
from relprior.study.report.plots import accuracy_by_case, accuracy_curves
from relprior.study.report.styles import STYLES
from relprior.study.results import VERDICTS, Results

SCORE = Estimate(0.9, 0.8, 0.95, 3)


def plot_of(method="tied", case="test"):
    return Plot("a", "b", "", accuracy_by_case({method: {case: SCORE}}, "Test set"))


def words(plot):
    return [text.text for text in ElementTree.fromstring(as_svg(plot)).findall("{*}text")]


def test_every_plot_and_table_of_the_page_is_linked_to_its_two_files(invent, lessons, tmp_path):
    blocks = [
        {"n": 3, "near_miss_share": [0, 1], "strength": [1, "auto"]},
        {"n": 3, "task": "xor"},
        {"task": "aba-abb", "train_size": [2, 4]},
    ]
    runs = invent({"method": ["standard", "erbp-l1"], "seeds": 2, "grid": blocks})
    network = runs.filter(task="equality").row(0)[: runs.columns.index("status")]
    verdicts = VERDICTS.of([(*network, 1.0, "proved", "search", None)])
    write_report(Results(runs, verdicts, lessons), tmp_path / "report.html", name="all")

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<section") == 11
    files = [path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")]
    assert sorted(re.findall(r'href="(\w+/[^"]+)', page)) == sorted(files)
    for tag, suffixes in {"<img": (".svg", ".pdf"), "<table": (".csv", ".tex")}.items():
        for suffix in suffixes:
            assert sum(file.endswith(suffix) for file in files) == page.count(tag) > 0


@pytest.mark.parametrize(
    ("study", "name"),
    [
        ({"n": 3, "method": "mid-fusion", "lr": [0.1, 0.01]}, "headline-.*-rate-0p01"),
        ({"task": "aba-abb", "train_size": [2, 4]}, "rule-curve-aba-or-abb"),
    ],
)
def test_the_page_has_a_plot_before_any_paragraph(invent, study, name):
    before, _ = render(Results(invent(study | {"seeds": 1})), name="s").split("<p>", 1)
    assert "<img" in before
    assert re.search(f'href="figures/{name}', before)


def test_a_csv_file_has_the_mean_its_bounds_and_the_seeds_as_numbers(invent):
    scores, exports = [0.5, 0.6, 0.55], Exports()
    runs = invent({"n": 3, "method": "mid-fusion", "seeds": 3}, lambda run: scores[run.seed])
    render(Results(runs), name="s", exports=exports)
    line = pl.read_csv(exports.files["tables/headline-n-3-rate-0p01.csv"]).filter(measure="test")
    bounds = stats.ttest_1samp(scores, 0).confidence_interval()
    found = line.select("n", "mean", "low", "high", "seeds").row(0)
    assert found == pytest.approx((3, 0.55, *bounds, 3))


def test_a_spreadsheet_runs_no_name_and_still_reads_a_negative_number():
    entry = Entry("", "", {"method": "=1+1"}, Estimate(-0.5, None, None))
    assert as_csv(Table("a", "b", "", [entry])) == b"method,mean,low,high,seeds\n'=1+1,-0.5,,,1\n"


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("λ ± 5%", r"$\lambda$ $\pm$ 5\%"),
        ("a_b & #{$}", r"a\_b \& \#\{\$\}"),
        (r"\x~^", r"\textbackslash{}x\textasciitilde{}\textasciicircum{}"),
        ("[a]\n\n<b>", "{[}a{]}  $<$b$>$"),
        ("Zoë Łe\u0301", r"Zo\"{e} \L{}\'{e}"),
        ("中\udcff", "{[}U+4E2D{]}{[}U+DCFF{]}"),
    ],
)
def test_any_text_is_spelled_for_pdflatex(text, latex):
    assert escaped(text) == latex


def test_a_long_latex_table_goes_on_in_another_float_and_loses_no_row():
    entries = [Entry(f"row {i}", "Test", {}, SCORE) for i in range(30)]
    latex = as_latex(Table("a", "b", "", entries), "a").decode()
    assert latex.count(r"\toprule") == latex.count(r"\end{table}") == 2
    assert latex.count(r"& 90.0 {\scriptsize[80.0, 95.0]} \\") == 30


def test_titles_that_give_one_name_do_not_share_a_file():
    exports = Exports()
    paths = [exports.add(Table("own", title, "", []))["CSV"] for title in ("A/é", "a e")]
    assert paths == ["tables/own-a-e.csv", "tables/own-a-e-2.csv"]


def test_a_plot_has_its_own_legend_and_axis_labels(invent):
    drawing = accuracy_curves(invent({"n": [3, 5], "method": ["standard", "tied"]}), "n", "Bits")
    expected = {"Standard", "Tied", "Test accuracy, %", "Near misses, %", "Bits", "3", "5"}
    assert expected <= set(words(Plot("a", "b", "", drawing)))


def test_methods_differ_without_their_colours():
    assert len({style.marker for style in STYLES.values()}) == len(STYLES)


def test_a_users_names_stay_text_and_inside_the_plot():
    assert "<b>R&D</b>" in words(plot_of("<b>R&D</b>"))
    width, height, shapes = plot_of("m" * 90, "a long name " * 12).drawing
    for text in (shape for shape in shapes if isinstance(shape, Text) and not shape.turned):
        after = {"start": 1, "middle": 0.5, "end": 0}[text.anchor]
        assert text.x + after * text_width(text.text) <= width
        assert text.y < height


def test_a_pdf_embeds_truetype_alone_and_is_the_same_on_another_day(monkeypatch):
    pdf = as_pdf(plot_of("λ"))
    assert set(re.findall(rb"/Subtype /(\w+)", pdf)) == {b"TrueType"}
    assert b"/FontFile2" in pdf
    as_pdf(plot_of("other letters: ßø"))
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert as_pdf(plot_of("λ")) == pdf


def test_the_scale_ends_at_the_ticks_around_the_intervals():
    drawing = accuracy_by_case({"tied": {"a": Estimate(0.7, 0.6, 0.8, 3)}}, "Test set")
    assert [word for word in words(Plot("a", "b", "", drawing)) if word.isdigit()] == [
        "50",
        "75",
        "90",
    ]

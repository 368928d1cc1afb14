"""`relprior label`, from a pipe and on a terminal."""

import io
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from relprior.cli import keystrokes as keys
from relprior.cli import main
from relprior.cli.pair_view import highlighted

TESTS = Path(__file__).parents[1]
TABLES = ("customers.csv", "accounts.csv")
LABELS = Path("labels.csv")


class Typist(io.StringIO):
    """Standard input that calls each function among its lines when it comes to it."""

    def __init__(self, lines):
        super().__init__()
        self.lines = lines

    def __iter__(self):
        for line in self.lines:
            if callable(line):
                line()
            else:
                yield line


@pytest.fixture
def label(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in TABLES:
        table = pl.read_csv(TESTS.parent / "examples" / name, infer_schema=False)
        table.select("id", "born").write_csv(name)

    def run(lines, *options, tables=TABLES, file=LABELS, status=0):
        monkeypatch.setattr(sys, "stdin", Typist(lines))
        code = main(["label", *tables, "--labels", str(file), *options])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run


@pytest.fixture
def two_pairs(label):
    Path("pairs.csv").write_text("left_id,right_id\n0014,A102\n0001,A101\n")
    return lambda lines: label(lines, "--pairs", "pairs.csv")


def stored():
    return [line.split(",") for line in LABELS.read_text().splitlines()[1:]]


def test_each_answer_is_on_disk_before_the_next_is_read_and_survives_ctrl_c(label):
    seen = []

    def look():
        seen.append([row[2] for row in stored()])

    def interrupt():
        raise KeyboardInterrupt

    label([look, "y", look, "what", "", "NO", look, "s", look, interrupt], status=130)
    assert seen == [[], ["1"], ["1", "0"], ["1", "0", ""]]
    assert len(stored()) == 3


def test_the_pair_that_is_stored_is_the_one_that_was_shown(label):
    shown = label("y").out.split("So far")[1]
    [(left, right, _)] = stored()
    assert left in shown
    assert right in shown


def test_two_runs_ask_what_one_would_and_no_pair_twice(label):
    label("ysnn", file="once.csv")
    label("ysqy")
    assert "2 no and 1 skipped" in label("nn").err
    assert LABELS.read_text() == Path("once.csv").read_text()
    assert len({tuple(row[:2]) for row in stored()}) == 4


def test_undo_takes_back_this_runs_answers_and_asks_again(label):
    label("yn", file="direct.csv")
    label("y")
    assert "no answer to undo" in label("syuuun").out
    assert LABELS.read_text() == Path("direct.csv").read_text()


def test_pairs_limit_the_questions_and_the_last_answer_can_be_undone(two_pairs):
    assert "No pair is left" in two_pairs("yyunyy").out
    assert {tuple(row[:2]) for row in stored()} == {("0014", "A102"), ("0001", "A101")}
    assert [row[2] for row in stored()] == ["1", "0"]


def test_a_pair_that_differs_where_it_must_agree_is_not_asked_about(label):
    printed = label("ynyn", "--kind", "born=date", "--must-agree", "born")
    assert "date, must agree" in printed.err
    assert len(stored()) == 4
    assert "!=" not in printed.out


def test_a_file_of_the_first_format_is_carried_on(label):
    shutil.copy(TESTS / "fixtures" / "labels-v1.csv", LABELS)
    assert "1 yes, 2 no and 1 skipped" in label("n").err


@pytest.mark.parametrize(
    ("text", "added", "encoding"),
    [
        ("Match;Left ID;Right ID;note\r\nyes;14;A102;née\r\n", "0;0001;A101;\r\n", "utf-8-sig"),
        (
            "left_id\tright_id\tmatch\tnote\r\n0014\tA102\t1\tné\r\n",
            "0001\tA101\t0\t\r\n",
            "utf-16",
        ),
        ('Mine\n\nleft_id,right_id,match,x\n0014,A102,1,"née\nb"', "\n0001,A101,0,\n", "cp1252"),
        ("sep=;\n;left_id;right_id;match\n0;0014;A102;TRUE\n", ";0001;A101;0\n", "utf-8"),
    ],
)
def test_a_file_from_a_spreadsheet_gains_a_row_and_keeps_every_byte(
    two_pairs, text, added, encoding
):
    LABELS.write_bytes(text.encode(encoding))
    two_pairs("yun")
    assert LABELS.read_bytes() == (text + added).encode(encoding)


def test_a_row_goes_above_a_closing_note(two_pairs):
    LABELS.write_text("left_id,right_id,match\n0014,A102,1\n\nChecked in May\n")
    two_pairs("n")
    assert LABELS.read_text().endswith("0014,A102,1\n0001,A101,0\n\nChecked in May\n")


def test_an_edit_made_during_a_run_is_kept(two_pairs):
    edited = "left_id,right_id,match,note\n0002,A125,1,rang her\n"
    two_pairs([lambda: LABELS.write_text(edited), "y"])
    assert LABELS.read_text().startswith(edited)
    assert len(stored()) == 2


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("labels.csv", b"left_id,right_id,match\n9999,A102,1\n", "'9999'"),
        ("labels.csv", b"name,town\nAl,Rome\n", "no column 'match'"),
        ("labels.csv", b"\xd0\xcf\x11\xe0", "Save it as CSV"),
        ("labels.xlsx", b"", "kept as CSV"),
    ],
)
def test_a_file_that_cannot_take_labels_is_left_alone(label, file, content, message):
    Path(file).write_bytes(content)
    assert message in label("y", file=file, status=2).err
    assert Path(file).read_bytes() == content


def test_escape_codes_and_markup_stay_text(label):
    Path("t.csv").write_text(
        "id,[b]name\n\x1b[1m,[red]Al\x1b[2J :smile:\n[/b],[red]Al\x1b[2J :smile:\n"
    )
    shown = label("y", tables=["t.csv"]).out
    assert "\x1b" not in shown
    assert all(text in shown for text in ("[red]Al\\x1b[2J :smile:", "[b]name", "[/b]"))
    assert stored() == [["\x1b[1m", "[/b]", "1"]]


@pytest.mark.parametrize(
    ("cell", "other", "shown"),
    [
        ("John Smith", "SMITH, Jon", "[John] Smith"),
        ("Zoë van Dijk", "zoe", "Zoë [van Dijk]"),
        ("(020) 555", "021 556", "([020]) [555]"),
        ("Al", "Al Green", "Al"),
    ],
)
def test_differences_show_without_colour(cell, other, shown):
    assert highlighted(cell, other).plain == shown


@pytest.fixture
def keyboard(label, monkeypatch):
    """Answer through the console of Windows, where "." is a pause, and return what is stored."""

    def run(typed, *options):
        presses, clock = iter([*typed, "\x04"]), [0]

        def getchar():
            while (key := next(presses)) == ".":
                clock[0] += 10
            return key

        console = SimpleNamespace(platform="win32", stdin=SimpleNamespace(isatty=lambda: True))
        monkeypatch.setattr(keys, "sys", console)
        monkeypatch.setattr(keys, "monotonic", lambda: clock[0])
        monkeypatch.setattr("typer.getchar", getchar)
        label([], *options)
        return [row[2] for row in stored()]

    return run


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("yns", ["1", "0", ""]),
        ("y.y.u.n", ["1", "0"]),
        ("ynundo", ["1"]),
        ("y.n.u.n.d.o\r", ["1"]),
        ("ynunsure\r", ["1", "0"]),
        ("yes\rno\rskip\ry\r", ["1", "0", "", "1"]),
        ("ye.s", ["1"]),
        ("y.not sure\rn", ["1", "0"]),
        ("y.maybe\rsame\runknown\ryen\rsun\rnon\r", ["1"]),
        ("ynynynyx", ["1", "0"]),
    ],
)
def test_keys_count_at_once_but_the_letters_of_a_word_do_not(keyboard, typed, expected):
    assert keyboard(typed) == expected


def test_a_word_after_the_last_pair_leaves_its_answer(keyboard):
    Path("pairs.csv").write_text("left_id,right_id\n0014,A102\n")
    assert keyboard("y.unsure\r", "--pairs", "pairs.csv") == ["1"]


def test_the_special_keys_of_windows_are_no_answers(keyboard):
    delete, page_down, shift_f6, alt_f7 = "\xe0S", "\xe0Q", "\x00Y", "\x00n"
    assert keyboard([delete, page_down, shift_f6, alt_f7, "y"]) == ["1"]


@pytest.fixture
def terminal():
    """A pseudo-terminal's two ends. Its settings must be as they were when the test is over."""
    termios = pytest.importorskip("termios")
    master, slave = os.openpty()
    with os.fdopen(slave) as stdin, os.fdopen(master, "r+b", buffering=0) as user:
        before = termios.tcgetattr(stdin)
        yield user, stdin
        assert termios.tcgetattr(stdin) == before


def test_a_terminal_gives_single_keys_and_is_restored(terminal, monkeypatch):
    user, stdin = terminal
    monkeypatch.setattr(sys, "stdin", stdin)
    with keys.typed_answers() as answers:
        # An arrow and F4 send letters too, and the s of a typed "yes" is no skip.
        for typed, expected in ((b"N", "no"), (b"\x1b[A\x1bOSy", "yes"), (b"es\nu", "undo")):
            user.write(typed)
            assert next(answers) == expected
        user.write(b"\nundo\n\x04")
        assert list(answers) == ["undo"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_at_the_prompt_keeps_the_answers_and_restores_the_terminal(label, terminal, name):
    user, stdin = terminal
    command = [sys.executable, "-m", "relprior", "label", *TABLES, "--labels", LABELS]

    def await_prompt():
        shown = b""
        while not shown.endswith(b"(q)uit: "):
            assert select.select([user], [], [], 120)[0], shown
            shown += user.read(4096)

    def heed_ctrl_c():  # A shell turns it off for what it runs in the background.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, stdin=stdin, stdout=stdin, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            await_prompt()
            user.write(b"y")
            await_prompt()
            time.sleep(0.2)  # The fault shows only once the read has begun.
            process.send_signal(signal.Signals[name])
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 128 + signal.Signals[name]
    assert [row[2] for row in stored()] == ["1"]

"""What every command shares: exit statuses and plain messages."""

import subprocess
import sys
import warnings
from importlib.metadata import version

import pytest

from relprior.cli import main
from relprior.errors import InputError, RelpriorWarning


@pytest.fixture
def fit_that(monkeypatch):
    """Run `fit`, with `happen` in the place of reading the table."""

    def run(happen):
        monkeypatch.setattr("relprior.tables.reading.read_table", lambda *_, **__: happen())
        return main(["fit", "table.csv", "--target", "y", "-o", "model.safetensors"])

    return run


def test_version_is_the_packages(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"relprior {version('relprior')}\n"


def test_help_lists_the_commands_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "relprior", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "sklearn", "polars", "matplotlib"}
    assert {"reproduce", "sweep", "fit", "predict"} <= set(done.stdout.split())


def test_help_cuts_no_summary_short(run):
    commands = " ".join(run("--help").out.partition("Commands:")[2].split())
    assert "its table of runs and its report." in commands
    assert "..." not in commands


def test_warnings_and_errors_are_plain_lines_that_a_terminal_does_not_obey(fit_that, capsys):
    def happen():
        warnings.warn("[red]look", RelpriorWarning, stacklevel=1)
        raise InputError("bad \x1b[2J cell")

    assert fit_that(happen) == 2
    assert tuple(capsys.readouterr()) == ("", "Warning: [red]look\nError: bad \\x1b[2J cell\n")


def test_ctrl_c_exits_130(fit_that):
    def happen():
        raise KeyboardInterrupt

    assert fit_that(happen) == 130


def test_an_unknown_option_exits_2(capsys):
    assert main(["fit", "--nonsense"]) == 2
    assert "--nonsense" in capsys.readouterr().err

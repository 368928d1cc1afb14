"""The plot of surprise names what stands out, in users' own text."""

from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from relprior import RelpriorWarning
from relprior.models.sequences.events import Roles, training_events
from relprior.models.sequences.plot import write_plot
from relprior.tables.frames import as_table


def events(**columns):
    return training_events(as_table(pl.DataFrame(columns), "The log"), Roles(*columns), True, None)


def texts(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]


def test_text_stays_text(tmp_path):
    items = ["$5 or $6", r"$\frac$", "<b>&", "\x1b[31m", "日本語", ""]
    log = events(**{"$a$": items, "$b$": ["$c$"] * 6})
    write_plot(tmp_path / "p.svg", log, np.arange(6.0))
    shown = {*items[:3], r"\x1b[31m", "日本語", "(blank)", "$b$ $c$: 6 events"}
    assert shown < set(texts(tmp_path / "p.svg"))
    for suffix, start in (("png", b"\x89PNG"), ("PDF", b"%PDF")):
        with pytest.warns(RelpriorWarning, match="lacks some characters"):
            write_plot(tmp_path / f"p.{suffix}", log, np.arange(6.0))
        assert (tmp_path / f"p.{suffix}").read_bytes().startswith(start)


def test_of_many_sequences_those_with_the_highest_peaks_are_drawn(tmp_path):
    log = events(item=["a", "b"] * 6, who=list("uvwxyz" * 2))
    write_plot(tmp_path / "p.svg", log, np.array([1, 9, 3, 3, 0, 3, 1, 0, 7, 3, 8, 4.0]))
    titles = [text[:5] for text in texts(tmp_path / "p.svg") if text.startswith("who ")]
    assert titles == ["who v", "who y", "who w", "who z"]


def test_one_odd_event_among_very_many_is_named_in_a_small_file(tmp_path):
    items, bits = ["usual"] * 200_000, np.random.default_rng(0).random(200_000)
    items[123_456], bits[123_456] = "odd", 20
    write_plot(tmp_path / "p.svg", events(item=items), bits)
    assert {"odd", "usual"} & set(texts(tmp_path / "p.svg")) == {"odd"}
    assert (tmp_path / "p.svg").stat().st_size < 100_000

import datetime
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import relprior as rp

OLD = Path(__file__).parents[1] / "fixtures/classifier-1.safetensors"
FLAGS = ("--when", "sent != received", "--then", "flagged")


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    """A model that flags an order if its counts differ or it goes by sea."""
    rng, rows = np.random.default_rng(0), 400
    sent = rng.integers(1, 20, rows)
    X = pd.DataFrame(
        {
            "sent": sent,
            "received": sent + rng.choice([-2, -1, 0, 0, 0, 0, 1, 2], rows),
            "carrier": rng.choice(["air", "road", "sea"], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=rows), "D"),
            "at": [datetime.time(*divmod(m, 60)) for m in rng.integers(1440, size=rows)],
        }
    )
    y = np.where((X["sent"] != X["received"]) | (X["carrier"] == "sea"), "flagged", "ok")
    path = tmp_path_factory.mktemp("orders") / "model"
    rp.TableClassifier(random_state=0).fit(X, y).save(path)
    return path


def test_a_rule_that_holds_exits_0_and_states_its_claim_and_domain(run, orders):
    text = run("verify", orders, *FLAGS).out
    assert text.startswith("Proved.")
    assert "every row where sent != received gets 'flagged'" in text
    assert "sent: whole numbers from 1 to 19" in text


def test_exactly_is_refuted_by_a_row_of_the_table(run, orders):
    text = run("verify", orders, *FLAGS, "--exactly", status=1).out
    assert re.search(r"sent += (\d+)\n +received += \1\n +carrier += 'sea'", text)


def test_ranges_narrow_and_widen_the_domain(run, orders):
    ranges = ("--range", "carrier=air,road", "--range", "sent=0:500")
    text = run("verify", orders, *FLAGS, "--exactly", *ranges).out
    assert "sent: whole numbers from 0 to 500" in text
    assert "carrier: 'air' or 'road'" in text


def test_a_counterexample_keeps_to_ranges_of_dates_and_times(run, orders):
    ranges = ("--range", "day=2030-05-01:2030-05-03", "--range", "at=09:00:09:05")
    text = run("verify", orders, *FLAGS, "--exactly", *ranges, status=1).out
    assert re.search(r"day += 2030-05-0[1-3]\n +at += 09:0[0-5]:00", text)


def test_running_out_of_time_on_a_rule_exits_3(run, orders):
    assert run("verify", orders, *FLAGS, "--timeout", "1e-9", status=3).out.startswith("Unknown.")


@pytest.mark.parametrize("labels", [(7, 2), (True, False), (1.0, 2.0), ("01", "1")])
def test_then_names_a_label_of_any_type(run, labels):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (8, 1))
    y = np.where(X[:, 0] == X[:, 1], *labels)
    rp.RelationalClassifier(strength=1, random_state=0).fit(X, y).save("model")
    for label, status in zip(labels, (0, 1), strict=True):
        run("verify", "model", "--when", "x0 == x1", "--then", label, "--exactly", status=status)


def test_a_file_without_a_domain_needs_the_range_of_every_column(run):
    claim = ("verify", OLD, "--when", "a3 != b3", "--then", "changed")
    assert "fit the model again" in run(*claim, status=2).err
    ranges = [f"--range={side}{i}=5:15:10" for side in "ab" for i in (1, 2, 3)]
    assert "5 or 15" in run(*claim, *ranges).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "--when and --then"),
        (FLAGS[:2], "both --when and --then"),
        (FLAGS[2:], "both --when and --then"),
        (("--exactly",), "both --when and --then"),
        (("--range", "sent=1:2"), "both --when and --then"),
        ((*FLAGS, "--positive", "ok"), "--positive does not"),
        ((*FLAGS[:3], "late"), "'flagged', 'ok'"),
        (("--when", "snet > 1", *FLAGS[2:]), "snet"),
        ((*FLAGS, "--range", "snet=1:2"), "Did you mean 'sent'"),
        ((*FLAGS, "--range", "sent=1:many"), "'many', which is not a finite number"),
        ((*FLAGS, "--range", "carrier=air:sea"), "categories have no order"),
    ],
)
def test_a_faulty_claim_exits_2_and_names_the_fault(run, orders, options, message):
    assert message in run("verify", orders, *options, status=2).err

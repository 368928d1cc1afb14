import re
from collections import Counter

import pytest

from relprior.prior.methods import METHODS
from relprior.study.report import page as report
from relprior.study.report.plots import stretch
from relprior.study.results import VERDICTS, Results
from relprior.tasks.catalogue import TASKS


def render(runs, name="study", **tables):
    return report.render(Results(runs, **tables), name=name)


def text(page, section):
    (body,) = re.findall(f'<section id="{section}">(.*?)</section>', page, re.DOTALL)
    return " ".join(re.sub("<[^>]*>", " ", body).split())


def ids(page):
    return re.findall(r' id="([^"]+)"', page)


def test_a_study_of_one_run_gets_only_the_sections_that_it_supports(invent):
    page = render(invent({"n": 3, "method": "mid-fusion", "seeds": 1}), name="one")
    assert ids(page) == ["opening", "terms", "headline", "claims", "grid"]


def test_each_varied_setting_gets_a_plot_on_a_self_contained_page(invent):
    varied = {
        "strength": [0, 1, "auto"],
        "hidden": [4, 30],
        "epochs": [1, 20],
        "train_size": [6, 0.75],
        "near_miss_share": [0, 1],
        "batch_size": [1, 2],
        "depth": [1, 2],
        "optimizer": ["adam", "sgd"],
        "reduction": ["sum", "mean"],
        "lr": [0.01, 0.1, 1],
        "n": [3, 4, 5, 6],
    }
    blocks = [{key: values} for key, values in varied.items()]
    runs = invent(
        {"n": 3, "seeds": 2, "grid": blocks}, lambda run: None if run.setting.depth > 1 else 0.9
    )
    page = render(runs, name="all")
    assert {"near_misses", "weights", *(f"by-{key}" for key in varied)} <= set(ids(page))
    links = re.findall(r'(?:src|href)="(.{5})', page)
    assert links
    assert all(link.startswith(("data:", "#", "figur", "table")) for link in links)
    assert "Runs that diverged are left out" in page


def test_the_table_shows_near_misses_beside_the_test(invent):
    study = {"n": 3, "method": "mid-fusion", "seeds": 1}
    page = render(invent(study, lambda _: 0.8, lambda _: 0.1), name="one")
    assert re.search(r">\s*80\.0\s*</td>\s*<td[^>]*>\s*10\.0\s*</td>\s*<td[^>]*>\s*45\.0", page)


def test_every_method_and_task_can_be_reported(invent):
    page = render(invent({"n": 4, "task": list(TASKS), "method": list(METHODS), "seeds": 1}))
    kinds = Counter(task.kind for task in TASKS.values())
    assert text(page, "controls").count("?") == kinds["control"] + kinds["nearly"]
    assert text(page, "rules").count("?") == kinds["rule"]
    assert set(re.findall('href="#([^"]+)', page)) <= set(ids(page))


def test_the_controls_mark_clear_losses_and_gains_for_each_strength(invent):
    study = {"n": 3, "task": "xor", "method": ["standard", "tied"], "strength": [0.1, 1, "auto"]}
    accuracy = {None: 0.8, 0.1: 0.795, 1: 0.5, "auto": 0.9}
    page = render(invent(study, lambda run: accuracy[run.setting.strength]))
    assert re.findall(r"Tied λ = (\S+) (. )?([\d.]+)", text(page, "controls")) == [
        ("0.1", "", "79.5"),
        ("1", "▼ ", "50.0"),
        ("auto", "▲ ", "90.0"),
    ]
    assert "headline" not in ids(page)


def test_the_share_of_each_verdict_is_given(invent):
    runs = invent({"n": 3, "method": "mid-fusion", "seeds": 5})
    found = ["proved", "refuted", "refuted", "refuted", "unknown"]
    networks = (row[: runs.columns.index("status")] for row in runs.rows())
    verdicts = VERDICTS.of(
        (*n, 1.0, v, "search", None) for n, v in zip(networks, found, strict=True)
    )
    page = render(runs, verdicts=verdicts)
    assert "Fusion 1 of 5." in page
    shown = text(page, "proofs")
    assert "Mid Fusion 5 networks 20.0 60.0 20.0" in shown
    assert "1/5 1 unknown" in shown


def test_labels_until_proved_count_only_the_proofs(invent, lessons):
    page = render(invent({"n": 3, "method": "mid-fusion"}), lessons=lessons)
    assert "n = 3 2 of 2 2 4.5 7 n = 30 0 of 1 – – –" in text(page, "lessons")


def test_the_last_point_of_accuracy_takes_a_tenth_of_a_plot_or_more():
    bottom, almost, top = stretch([0, 0.99, 1])
    assert (top - almost) / (top - bottom) == pytest.approx(0.15, abs=0.05)


def test_the_name_of_a_study_stays_text(invent):
    page = render(invent({"n": 3, "method": "mid-fusion"}), name="<b>R&D</b>")
    assert "&lt;b&gt;R&amp;D&lt;/b&gt;" in page
    assert "<b>R&D" not in page

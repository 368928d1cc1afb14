from relprior.study.report.findings import findings
from relprior.study.report.sections import claims, curves, rules, weights
from relprior.study.results import Results


def test_the_table_is_at_the_rules_own_setting_and_the_plot_at_every_size(invent):
    study = {"task": "aba-abb", "method": "tied", "strength": [1, "auto"], "noise": [0, 0.5]}
    runs = invent(
        study | {"train_size": [4, 16, 64], "hidden": [200, 224], "seeds": 2},
        lambda run: run.setting.train_size / 100 + run.seed / 50,
    )
    section = rules.context(Results(runs))
    assert [plot.title for plot in section["plots"]] == [
        "ABA or ABB, n = 32, rate 0.01",
        "ABA or ABB, n = 32, noise 0.5, rate 0.01",
    ]
    assert "width 224, 300 epochs, λ = auto" in section["plots"][0].note
    ((_, chance, cells),) = section["tables"][0]["rows"]
    mean, low, high, _ = cells["tied"].accuracy
    assert (chance, cells["tied"].examples, round(mean, 6)) == (0.5, 16, 0.17)
    assert low < 0.16 < 0.18 < high


def test_a_caption_says_which_method_has_which_setting(invent):
    blocks = [{"method": "standard", "hidden": 8}, {"method": "tied"}]
    runs = invent({"task": "same-different", "train_size": [2, 4], "seeds": 1, "grid": blocks})
    (plot,) = rules.context(Results(runs))["plots"]
    assert plot.note.endswith("; Standard: width 8; Tied: width 96")


def test_a_study_of_rules_says_nothing_about_bits(invent):
    results = Results(invent({"task": "aba-abb", "train_size": [4, 16], "seeds": 1}))
    assert [section.context(results) for section in (claims, curves, weights)] == [None] * 3
    assert [finding.section for finding in findings(results)] == ["rules"]

"""Studies on a researcher's own tasks and estimators, from their keys to their results."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import relprior as rp
from relprior.errors import InputError, RelpriorWarning
from relprior.study import sweeping, work
from relprior.study.result_files import read_results

pytestmark = pytest.mark.filterwarnings("ignore:.*shares 1. groups")  # As `pairs` means it to.

ROOT = Path(__file__).parents[3]


def pairs(seed, noise=0.3):
    rng = np.random.default_rng(seed)
    centres, sets = rng.normal(size=(12, 3)), {}
    for name in ("train", "near", "far"):
        who = rng.integers(12, size=(60, 2))
        who[::2, 1] = who[::2, 0]
        X = centres[who] + noise * (1 + (name == "far")) * rng.normal(size=(60, 2, 3))
        sets[name] = X.reshape(60, 6), np.where(who[:, 0] == who[:, 1], "same", "other"), who[:, 0]
    return sets


@pytest.fixture
def fits(monkeypatch):
    """The fits that were performed."""
    done, real = [], work.fitted_scores
    monkeypatch.setattr(work, "fitted_scores", lambda *given: done.append(given) or real(*given))
    return done


def test_the_example_goes_from_a_table_to_a_pdf_and_tied_is_the_default_classifier(tmp_path):
    runs = rp.sweep(ROOT / "examples/faces.toml", tmp_path)
    train, test = (pl.read_csv(ROOT / f"examples/faces{end}.csv") for end in ("", "-blurred"))
    inputs, groups = r"^[ab]_\d$", train.select("a_person", "b_person").to_numpy()
    default = rp.RelationalClassifier(random_state=1)
    default.fit(train.select(inputs).to_numpy(), train["pair"], groups=groups)
    row = runs.filter(method="tied", train_size=300, seed=1, test_set="blurred")
    assert row["test_accuracy"].item() == default.score(
        test.select(inputs).to_numpy(), test["pair"]
    )
    assert len(runs) == 3 * 3 * 3 * 2
    assert read_results(tmp_path).all_runs.equals(runs)
    plots = {path.stem: path.read_bytes()[:5] for path in tmp_path.rglob("*.pdf")}
    names = ["test-sets-faces", "learning-curve-faces-blurred", "learning-curve-faces-strangers"]
    assert plots == dict.fromkeys(names, b"%PDF-")
    assert {path.stem for path in tmp_path.rglob("*.tex")} == set(names)
    assert r"with 95\% intervals" in (tmp_path / "tables/test-sets-faces.tex").read_text()
    curve = pl.read_csv(tmp_path / "tables/learning-curve-faces-blurred.csv")
    assert set(curve.select("train_rows", "test_rows").rows()) == {
        (rows, len(test)) for rows in (30, 100, 300)
    }


def test_an_estimator_is_cloned_and_seeded_and_scored_on_each_test_set(tmp_path):
    trees = ExtraTreesClassifier(3, random_state=99)
    runs = rp.sweep({"task": pairs, "method": {"trees": trees}, "seeds": range(2)}, tmp_path)
    assert not hasattr(trees, "classes_")
    for seed, name, found in runs.select("seed", "test_set", "test_accuracy").rows():
        model = ExtraTreesClassifier(3, random_state=seed).fit(*pairs(seed)["train"][:2])
        assert found == model.score(*pairs(seed)[name][:2])
    assert runs.select("task", "method").rows() == [("pairs", "trees")] * 4


def test_groups_reach_each_estimator_that_takes_them(tmp_path):
    class Needy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, groups):
            self.label_ = y[len(groups) - 1]
            return self

        def predict(self, X):
            return np.full(len(X), self.label_)

    search = GridSearchCV(SVC(), {"C": [1]}, cv=GroupKFold(2))
    methods = [Needy(), SVC(), search, make_pipeline(FunctionTransformer(), Needy())]
    runs = rp.sweep({"task": pairs, "method": methods, "seeds": 1}, tmp_path)
    assert runs["status"].to_list() == ["ok"] * 8


def test_a_search_by_group_says_that_it_cannot_take_a_group_for_each_side(tmp_path):
    def task(seed):
        X, y, who = pairs(seed)["train"]
        return {"train": (X, y, np.column_stack([who, who]))}

    search = GridSearchCV(SVC(), {"C": [1]}, cv=GroupKFold(2))
    with pytest.warns(RelpriorWarning, match="GroupKFold takes one group for each row"):
        rp.sweep({"task": task, "method": search, "seeds": 1}, tmp_path)


def test_a_failing_fit_is_a_row_and_is_tried_again(tmp_path, fits):
    study = {"task": pairs, "method": {"good": SVC(), "<b>bad": SVC(C=-1)}, "seeds": 1}
    with pytest.raises(InputError, match="begins with a letter"):
        rp.sweep(study, tmp_path)
    study["method"] = {"good": SVC(), "a<b>bad": SVC(C=-1)}
    for performed in (2, 3):
        with pytest.warns(RelpriorWarning, match="'a<b>bad' failed on 'pairs'.*'C' parameter"):
            runs = rp.sweep(study, tmp_path)
        assert runs["status"].to_list() == ["failed", "failed", "ok", "ok"]
        assert len(fits) == performed
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "a&lt;b&gt;bad" in page
    assert "a<b>" not in page


@pytest.mark.filterwarnings("ignore:.*held results that are not")
def test_only_what_changed_is_fitted_again_and_the_user_is_told(tmp_path, fits):
    def sweep(noise, C):
        task = {"pairs": lambda seed: pairs(seed, noise)}
        methods = {"one": SVC(), "two": SVC(C=C)}
        return rp.sweep({"task": task, "method": methods, "seeds": 1}, tmp_path)

    first = sweep(0.3, 2)
    assert sweep(0.3, 2).equals(first)
    assert len(fits) == 2
    with pytest.warns(RelpriorWarning, match="'pairs'.* changed.*Not reusing 2 results"):
        sweep(0.3, 3)
    with pytest.warns(RelpriorWarning, match="Not reusing 4 results"):
        sweep(0.4, 3)
    assert sweep(0.3, 2).equals(first)
    assert len(fits) == 5


@pytest.mark.filterwarnings("ignore:.*held results that are not")
def test_a_file_is_judged_by_its_values_and_found_beside_its_study(tmp_path, study, fits):
    path = study(
        'method = "standard"\nepochs = 1\nseeds = 1\n'
        '[task.f]\ntrain = "f.csv"\ntarget = "pair"\ngroups = "*_person"'
    )
    table = Path(shutil.copy(ROOT / "examples/faces.csv", tmp_path / "f.csv"))
    assert rp.sweep(path, tmp_path / "out")["test_set"].to_list() == ["held out"]
    table.write_text(table.read_text().replace(",", ";"))
    rp.sweep(path, tmp_path / "out")
    assert len(fits) == 1
    table.write_text(table.read_text().replace("different", "same", 1))
    with pytest.warns(RelpriorWarning, match="The data of the task 'f'"):
        rp.sweep(path, tmp_path / "out")
    assert len(fits) == 2


def test_own_tasks_and_estimators_cross_with_ours_which_score_as_ever(tmp_path):
    keys = {"n": 4, "epochs": 2, "seeds": 1}
    alone = rp.sweep(keys | {"method": "tied"}, tmp_path / "alone")
    mixed = rp.sweep(
        keys | {"task": ["equality", pairs], "method": ["tied", SVC()]}, tmp_path / "m"
    )
    ours = mixed.filter(task="equality", method="tied")
    assert ours.select(alone.columns[:-1]).equals(alone.drop("format_version"))
    assert (alone["format_version"][0], set(mixed["format_version"])) == (1, {2})
    X, y, X_test, y_test = rp.tasks.equality(4, seed=0)
    svc = mixed.filter(task="equality", method="SVC")
    assert svc["test_accuracy"].item() == SVC().fit(X, y).score(X_test, y_test)
    assert svc["near_miss_accuracy"].item() is not None
    assert read_results(tmp_path / "m").runs.equals(alone)


def test_worker_processes_take_lambdas_and_give_the_same_table(tmp_path, monkeypatch):
    gaps = make_pipeline(FunctionTransformer(lambda X: abs(X[:, :3] - X[:, 3:])), SVC())
    study = {"task": lambda seed: pairs(seed, 0.2), "method": gaps, "seeds": 2}
    here = rp.sweep(study, tmp_path / "here", jobs=1)
    monkeypatch.setattr(sweeping, "MANY_UNITS", 1)
    assert rp.sweep(study, tmp_path / "there", jobs=2).equals(here)
    assert here["test_accuracy"].min() > 0.7


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"task": lambda seed: pairs(seed)["train"]}, "A task function must return"),
        ({"task": {"equality": pairs}}, "Two tasks are called 'equality'"),
        ({"task": {"train": "a.csv"}}, "The task has no name"),
        ({"task": {"mine": "os.system"}}, "must have keys such as train"),
        ({"task": [pairs, "piars"]}, "piars"),
        ({"method": {"mine": "sklearn.svm.SVC"}}, "Only a study given from Python"),
        ({"method": SVC}, "'SVC' must be .* with its brackets"),
        ({"method": Ridge()}, "of the type 'regressor'"),
        ({"method": KMeans()}, "of the type 'clusterer'"),
        ({"task": lambda: 0}, "must take the seed"),
        ({"task": lambda seed: train_test_split(*pairs(seed)["train"][:2])}, "as train_test_split"),
        ({"task": pairs(0)["train"]}, r"but it is \[\[.{70,80}$"),
        ({"method": []}, "empty list"),
        ({"relation": rp.equality(2)}, "In the task 'pairs': .* reads 4 features"),
        ({"method": "tied", "hidden": 2}, "needs 6 hidden units"),
        ({"task": partial(rp.tasks.equality, 3), "train_size": 13}, "only 12 rows"),
        ({"method": "standard", "epochs": 10**9, "seeds": 1000}, "months"),
        ({"train_size": 61}, "only 60 rows"),
        ({"seeds": 10**6}, "more than 100,000 fits"),
        ({"sedes": 1}, "Did you mean 'seeds'"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        rp.sweep({"task": pairs} | keys, tmp_path / "out")
    assert not (tmp_path / "out").exists()

import pickle
import signal
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import relprior as rp
from relprior.errors import InputError
from relprior.models.table import model as table_model
from relprior.training import reference

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def classifier(**parameters):
    return rp.TableClassifier(**{"random_state": 0, **parameters})


def orders(rows=200, seed=0, start=0):
    """Return a table, and whether each of its orders came late."""
    rng = np.random.default_rng(seed)
    promised = start + rng.uniform(0, 1000, rows)
    delivered = promised + rng.normal(0, 5, rows)
    X = pd.DataFrame({"promised": promised, "delivered": delivered, "size": rng.normal(size=rows)})
    return X, delivered > promised


def addresses(countries, rows=300, seed=0):
    """Return a table, and whether each of its rows holds two different countries."""
    rng = np.random.default_rng(seed)
    billing, other = rng.choice(countries, (2, rows))
    shipping = np.where(rng.random(rows) < 0.6, billing, other)
    return pd.DataFrame({"billing": billing, "shipping": shipping}), billing != shipping


X, y = orders()
COUNTRIES = ["Chad", "Chile", "China", "Cuba", "Fiji", "Iran", "Laos", "Mali", "Oman", "Peru"]


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(X, y)


class TestScikitLearnsChecks:
    @pytest.mark.parametrize(
        "check",
        [
            pytest.param(check, id=check.func.__name__)
            for _, check in estimator_checks.estimator_checks_generator(classifier())
            # Held-out rows and batches are drawn by row, so a weight of 2 is not two rows.
            if "sample_weight_equivalence" not in check.func.__name__
        ],
    )
    def test_it_passes_check_estimator(self, check):
        check(classifier())

    @pytest.mark.parametrize(
        "check",
        [
            estimator_checks.check_transformer_get_feature_names_out,
            estimator_checks.check_transformer_get_feature_names_out_pandas,
            estimator_checks.check_get_feature_names_out_error,
            estimator_checks.check_set_output_transform,
        ],
    )
    def test_it_passes_the_checks_of_a_transformers_output(self, check):
        check("TableClassifier", classifier())


class TestAmongOtherEstimators:
    def test_it_ends_a_pipeline_and_takes_the_names_of_earlier_steps(self):
        pipeline = make_pipeline(SimpleImputer(), classifier()).fit(X, y)
        assert pipeline.score(*orders(seed=1)) > 0.99
        assert list(pipeline[-1].get_feature_names_out()) == ["x1 > x0"]
        assert list(pipeline.get_feature_names_out()) == ["delivered > promised"]

    def test_it_hands_a_linear_model_what_that_cannot_find(self):
        pipeline = make_pipeline(classifier(), LogisticRegression()).fit(*addresses(COUNTRIES))
        assert pipeline.score(*addresses(COUNTRIES, seed=1)) == 1

    @pytest.mark.parametrize("output", ["default", "pandas", "polars"])
    def test_without_comparisons_it_adds_no_column_to_the_others(self, output):
        both = make_column_transformer(
            (classifier(compare=False), list(X)), ("passthrough", ["size"])
        ).set_output(transform=output)
        frame = pl.DataFrame(X.to_dict("list")) if output == "polars" else X
        assert np.array_equal(both.fit_transform(frame, X["size"] > 0), X[["size"]])

    def test_cross_validation_scores_it(self):
        assert cross_val_score(classifier(), X, y, cv=2, scoring="roc_auc").min() > 0.99

    def test_a_grid_search_on_two_workers_prefers_comparing(self):
        search = GridSearchCV(classifier(), {"compare": [False, True]}, cv=2, n_jobs=2)
        assert search.fit(X, y).best_params_ == {"compare": True}

    def test_weights_and_groups_are_routed_to_it(self):
        truthful, groups = np.arange(len(y)) % 3 == 0, np.arange(len(y)) // 10
        with sklearn.config_context(enable_metadata_routing=True):
            asking = classifier().set_fit_request(sample_weight=True, groups=True)
            results = cross_validate(
                make_pipeline(asking.set_score_request(sample_weight=True)),
                X,
                y == truthful,
                cv=GroupKFold(2),
                params={"sample_weight": truthful * 1.0, "groups": groups},
                return_estimator=True,
            )
        assert min(each.score(X, y) for each in results["estimator"]) > 0.9

    def test_a_clone_is_unfitted_and_a_pickle_answers_alike(self, fitted):
        with pytest.raises(NotFittedError):
            clone(fitted).predict(X)
        again = pickle.loads(pickle.dumps(fitted))
        assert np.array_equal(again.predict_proba(X), fitted.predict_proba(X))


class TestNames:
    def test_columns_are_found_by_name_in_any_order(self, fitted):
        assert list(fitted.feature_names_in_) == list(X)
        shuffled = X[["size", "delivered", "promised"]].assign(extra=1)
        assert np.array_equal(fitted.predict_proba(shuffled), fitted.predict_proba(X))

    def test_a_missing_column_is_named(self, fitted):
        with pytest.raises(InputError, match="lacks the column 'promised'"):
            fitted.predict(X.drop(columns="promised"))

    def test_a_fit_on_an_array_forgets_the_names_of_an_earlier_one(self):
        assert not hasattr(classifier().fit(X, y).fit(X.to_numpy(), y), "feature_names_in_")

    def test_the_names_of_its_outputs_are_unique(self):
        rows = np.random.default_rng(0).normal(size=(400, 4))
        model = classifier().fit(rows, (rows[:, 0] > rows[:, 1]) & (rows[:, 2] > rows[:, 3]))
        assert len(set(model.get_feature_names_out(["a"] * 4))) == len(model.comparisons_) == 2

    @pytest.mark.parametrize(("output", "frame"), [("pandas", pd), ("polars", pl)])
    @pytest.mark.parametrize("compare", [True, False])
    def test_set_output_gives_a_frame_with_a_row_for_each(self, output, frame, compare):
        labels = y if compare else X["size"] > 0
        made = classifier(compare=compare).set_output(transform=output).fit_transform(X, labels)
        assert isinstance(made, frame.DataFrame)
        assert list(made.columns) == ["delivered > promised"] * compare
        assert len(made) == len(X)


class TestLabels:
    WORDS = np.where(y, "late", "on time")

    @pytest.mark.parametrize(
        "labels",
        [
            y.tolist(),
            y * 2.0 - 1,
            (y * 7).astype(object),
            WORDS.tolist(),
            pd.Series(WORDS, index=np.arange(len(y))[::-1]),
            pd.Series(y, dtype="boolean"),
            pd.Series(y * 2**60 + 1, dtype="Int64"),
            pd.Categorical(WORDS, ["unused", "on time", "late"]),
            pl.Series(y),
            pl.Series(WORDS),
            pl.Series(WORDS, dtype=pl.Categorical),
        ],
    )
    def test_labels_come_back_as_they_were_given(self, labels):
        model = classifier().fit(X, labels)
        assert model.predict(X).tolist() == list(labels)
        assert model.classes_.tolist() == sorted(set(labels))

    @pytest.mark.parametrize(
        "labels",
        [
            [0, 1, None, 1],
            ["a", "b", np.nan, "b"],
            np.array(["a", "b", " ", "b"]),
            np.array([0, 1, np.nan, 1]),
            pd.Series([True, False, None, True], dtype="boolean"),
            pd.Categorical(["a", "b", None, "b"]),
            pl.Series(["a", "b", None, "b"]),
            pl.Series([0, 1, None, 1]),
        ],
    )
    def test_a_blank_label_is_named(self, labels):
        with pytest.raises(InputError, match="y is blank in row 2"):
            classifier().fit(X[:4], labels)


class TestWeights:
    def test_rows_of_weight_zero_count_for_nothing(self, fitted):
        more, late = orders(400, seed=1)
        weights = np.r_[np.ones(len(y)), np.zeros(400)]
        model = classifier().fit(pd.concat([X, more]), np.r_[y, ~late], weights)
        assert np.array_equal(model.predict_proba(X), fitted.predict_proba(X))

    @pytest.mark.parametrize("scale", [1e-300, 1e308])
    def test_the_scale_of_the_weights_does_not_matter(self, fitted, scale):
        model = classifier().fit(X, y, np.full(len(y), scale))
        assert np.array_equal(model.predict_proba(X), fitted.predict_proba(X))

    @pytest.mark.parametrize("ghost", [-1, 1, 3])
    def test_a_class_without_weight_stays_and_is_never_predicted(self, ghost):
        labels = np.r_[[ghost] * 20, 2 * y[20:]]
        model = classifier().fit(X, labels, labels != ghost)
        assert model.classes_.tolist() == sorted([0, 2, ghost])
        assert np.array_equal(model.predict(X), 2 * y)
        assert model.predict_proba(X)[:, model.classes_ == ghost].max() < 1e-30

    @pytest.mark.parametrize(
        ("class_weight", "of_true", "expected"),
        [(None, 1, 0.2), (None, 6, 0.6), ({True: 12}, 1, 0.75), ("balanced", 6, 0.5)],
    )
    def test_probabilities_are_those_of_the_weighted_rows(self, class_weight, of_true, expected):
        rows, labels = np.random.default_rng(0).normal(size=(500, 2)), np.arange(500) % 5 == 0
        weights = np.where(labels, of_true, 1)
        model = classifier(class_weight=class_weight).fit(rows, labels, weights)
        assert model.predict_proba(rows)[:, 1].mean() == pytest.approx(expected, abs=0.05)


class TestGroups:
    NUMBERS = np.arange(len(y)) % 20

    @pytest.mark.parametrize(
        "groups",
        [
            NUMBERS,
            pd.Series(NUMBERS).map("customer {}".format),
            pl.Series(NUMBERS).cast(pl.String),
            [(n % 4, str(n // 4)) for n in NUMBERS],
            [n // 2 if n % 2 else str(n // 2) for n in NUMBERS],
        ],
    )
    def test_a_groups_rows_are_held_out_together(self, groups, monkeypatch):
        tasks, fit_ensemble = [], table_model.fit_ensemble

        def spy(task, *others):
            tasks.append(task)
            return fit_ensemble(task, *others)

        monkeypatch.setattr(table_model, "fit_ensemble", spy)
        weights = np.arange(len(y)) > 6
        classifier().fit(X.assign(customer=self.NUMBERS), y, weights, groups)
        (task,) = tasks
        held = [set(task.V[-1][fold]) for fold in task.folds]
        assert [len(customers) for customers in held] == [5] * 4
        assert set.union(*held) == set(range(20))


class TestWhatItLearns:
    def test_probabilities_are_calibrated_on_a_noisy_label(self):
        rows, late = orders(2000)
        labels = np.random.default_rng(1).random(2000) < np.where(late, 0.85, 0.25)
        fresh, late = orders(seed=2)
        chances = classifier().fit(rows, labels).predict_proba(fresh)[:, 1]
        assert np.abs(chances - np.where(late, 0.85, 0.25)).mean() < 0.03

    def test_a_rare_class_that_a_comparison_decides_is_recalled(self):
        def payments(seed):
            rng = np.random.default_rng(seed)
            quoted, wrong = rng.uniform(10, 500, 1000).round(2), np.arange(1000) % 50 == 0
            paid = quoted + wrong * rng.normal(0, 5, 1000)
            return np.c_[quoted, paid, rng.normal(size=(1000, 4))], wrong

        fresh, wrong = payments(1)
        assert np.array_equal(classifier().fit(*payments(0)).predict(fresh), wrong)

    def test_an_order_holds_on_numbers_never_seen(self, fitted):
        assert fitted.score(*orders(seed=1, start=1e6)) == 1

    def test_an_equality_holds_on_categories_never_seen(self):
        model = classifier().fit(*addresses(COUNTRIES))
        assert model.score(*addresses(["Togo", "Niger", "Nepal"])) == 1

    def test_a_blank_is_neither_equal_nor_unequal(self):
        rows, differ = addresses(COUNTRIES)
        rows.loc[::5, "shipping"] = None
        labels = np.where(rows["shipping"].isna(), "unknown", np.where(differ, "differ", "same"))
        model = classifier().fit(rows, labels)
        fresh = pd.DataFrame(
            [["Togo", "Togo"], ["Togo", "Peru"], ["Togo", None], [None, "Peru"], [None, None]],
            columns=list(rows),
        )
        same, different, *blanks = model.transform(fresh)[:, 0]
        assert ({same, different}, blanks) == ({0, 1}, [0.5] * 3)
        assert list(model.predict(fresh)[[0, 1, 2, 4]]) == ["same", "differ", "unknown", "unknown"]

    def test_the_seed_decides_the_model(self):
        labels = np.random.default_rng(0).random(len(y)) < 1 / (1 + np.exp(-3 * X["size"]))
        first, again, other = (
            classifier(random_state=seed).fit(X, labels).predict_proba(X) for seed in (1, 1, 2)
        )
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)

    def test_pytorch_trains_it_on_any_other_device(self, fitted, monkeypatch):
        devices, train = [], reference.train

        def spy(*arguments, device):
            devices.append(device)
            return train(*arguments, device=device)

        monkeypatch.setattr(reference, "train", spy)
        model = classifier(device="cpu:0").fit(X, y)
        assert set(devices) == {"cpu:0"}
        assert model.predict_proba(X) == pytest.approx(fitted.predict_proba(X), abs=0.01)


class TestOddTables:
    UNIFORM = np.random.default_rng(0).uniform(-1, 1, (200, 3))

    @pytest.mark.parametrize("order", ["C", "F"])
    def test_it_changes_nothing_that_it_is_given(self, order):
        given = [np.array(X, order=order), y * 1, np.arange(200.0), np.arange(200) % 9]
        copies = [each.copy() for each in given]
        classifier(class_weight="balanced").fit(*given).transform(given[0])
        assert all(map(np.array_equal, given, copies))

    @pytest.mark.parametrize("rows", [2, 3, 5, 10])
    def test_a_handful_of_rows_gives_probabilities(self, rows):
        chances = classifier().fit(X[:rows], np.arange(rows) % 2).predict_proba(X)
        assert chances.sum(axis=1) == pytest.approx(1)

    def test_a_class_of_one_row_does_not_spoil_the_others(self):
        model = classifier().fit(X, np.r_[2, y[1:]])
        assert list(model.classes_) == [0, 1, 2]
        assert model.score(*orders(seed=1)) > 0.98

    def test_one_column_is_enough(self):
        assert classifier().fit(X[["size"]], X["size"] > 0).score(X[["size"]], X["size"] > 0) == 1

    @pytest.mark.parametrize(
        "rows",
        [
            pd.DataFrame({"id": range(200), "note": [f"a note on order {i}" for i in range(200)]}),
            np.ones((200, 3)),
            np.full((200, 3), np.nan),
        ],
    )
    def test_with_nothing_to_read_it_gives_the_classes_shares(self, rows):
        model = classifier().fit(rows, np.arange(200) % 4 == 0)
        assert model.predict_proba(rows)[:, 1] == pytest.approx(0.25, abs=0.02)
        assert model.transform(rows).shape == (200, 0)

    def test_constant_blank_and_copied_columns_do_no_harm(self):
        def padded(rows):
            return pd.concat([rows, rows], axis=1).assign(one=1, none=None)

        model, (fresh, late) = classifier().fit(padded(X), y), orders(seed=1)
        assert list(model.get_feature_names_out()) == ["delivered > promised"]
        assert model.score(padded(fresh), late) == 1

    @pytest.mark.parametrize("scale", [1.7e308, 1e-308])
    @pytest.mark.parametrize("labels", [UNIFORM[:, 0] > UNIFORM[:, 1], UNIFORM[:, 0] > 0.7])
    def test_the_largest_and_smallest_floats_are_read(self, scale, labels):
        rows = self.UNIFORM * scale
        model = classifier().fit(rows, labels)
        assert model.score(rows, labels) > 0.99
        assert np.isfinite(model.transform(rows)).all()

    def test_integers_that_a_float_cannot_tell_apart_are_unequal(self):
        first, differ = np.random.default_rng(0).integers(2**61, 2**62, 200), np.arange(200) % 2
        rows = np.c_[first, first + differ]
        assert classifier().fit(rows[:100], differ[:100]).score(rows[100:], differ[100:]) == 1


class TestRefusals:
    @pytest.mark.parametrize(
        ("parameters", "message"),
        [
            ({"compare": "no"}, "compare must be True or False, but it is 'no'"),
            ({"device": "gpu"}, "cannot use the device 'gpu'"),
            ({"random_state": -1}, "random_state must be .* but it is -1"),
            ({"class_weight": "even"}, "class_weight must be .* but it is 'even'"),
            ({"class_weight": {True: -2}}, r"class_weight\[True\] must be .* but it is -2"),
            ({"class_weight": {"True": 2}}, "names 'True', which is not in y"),
            ({"class_weight": {True: 0}}, "only one class with a weight above 0, False"),
        ],
    )
    def test_a_bad_parameter_is_named(self, parameters, message):
        with pytest.raises(InputError, match=message):
            classifier(**parameters).fit(X, y)

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ({"y": [0, 1, 0]}, r"y has the shape \(3,\), but X has 4 rows"),
            ({"y": [0, 1, 0.5, 1]}, "y holds 0.5, which is not a class"),
            ({"y": [0, "a", 0, "a"]}, "type int and str"),
            ({"y": ["a"] * 4}, "only one class, 'a'"),
            ({"sample_weight": [1, -1, 1, 1]}, "it is -1 in row 1"),
            ({"sample_weight": [1, 1, np.nan, 1]}, "it is nan in row 2"),
            ({"sample_weight": ["a"] * 4}, "sample_weight must hold a number"),
            ({"sample_weight": [0] * 4}, "Every row's weight is zero"),
            ({"groups": [1, 2]}, r"groups has the shape \(2,\)"),
            ({"groups": [1, 2, 2, None]}, "groups is blank in row 3"),
            ({"groups": [1] * 4}, "groups has one value"),
        ],
    )
    def test_a_bad_argument_is_named(self, arguments, message):
        with pytest.raises(InputError, match=message):
            classifier().fit(X[:4], **{"y": [0, 1, 0, 1], **arguments})

    @pytest.mark.parametrize(
        ("shape", "classes", "message"),
        [
            ((10, 1001), 2, "1,001 columns, and the limit is 1,000"),
            ((5_000_001, 1), 2, "limits are 5,000,000 rows"),
            ((50_001, 1000), 2, "50,000,000 cells"),
            ((2002, 2), 1001, "1,001 classes, and the limit is 1,000"),
        ],
    )
    def test_a_table_past_a_limit_is_refused_before_it_is_read(self, shape, classes, message):
        unreadable = np.broadcast_to(np.inf, shape)
        with pytest.raises(InputError, match=message):
            classifier().fit(unreadable, np.arange(shape[0]) % classes)

    @pytest.mark.parametrize("when", ["Searching", "Trying"])
    def test_ctrl_c_leaves_no_thread_and_no_earlier_model(self, when, request):
        # A process started in the background ignores Ctrl-C.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
        once = threading.Lock()

        def interrupt(stage, _):
            if stage.startswith(when) and once.acquire(blocking=False):
                signal.raise_signal(signal.SIGINT)

        model = classifier().fit(X, y)
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, y, progress=interrupt)
        # One that was just starting is not waited for, and ends by itself.
        threads = [each for each in threading.enumerate() if each.name.startswith("relprior")]
        for thread in threads:
            thread.join(30)
        assert not any(thread.is_alive() for thread in threads)
        with pytest.raises(NotFittedError):
            model.predict(X)

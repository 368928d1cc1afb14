import signal
import sys
import threading

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from relprior import tasks
from relprior.errors import InputError
from relprior.relations import equality
from relprior.study import sweep, sweeping, workers
from relprior.study.report import page
from relprior.study.result_files import read_results
from relprior.training import trainers as training
from relprior.training.settings import Settings
from relprior.training.strength import train_with_chosen_strength
from relprior.training.trainers import train


def test_a_row_holds_the_accuracies_of_a_network_trained_on_its_own(study, tmp_path):
    path = study('n = 10\nmethod = "erbp-l2"\nstrength = 0.1\nepochs = [1, 3]\nseeds = [7]')
    row = sweep(path, tmp_path).row(0, named=True)

    X, y, X_test, y_test = tasks.equality(10, seed=7)
    settings = Settings(
        relation=equality(10), method="erbp-l2", hidden=30, strength=0.1, epochs=1, seed=7
    )
    (network,) = train(settings, X, y)
    near_misses = tasks.near_misses(10, seed=7, exclude=X)
    assert row["train_accuracy"] == np.mean(network.predict(X) == y)
    assert row["test_accuracy"] == np.mean(network.predict(X_test) == y_test) > 0.9
    assert row["near_miss_accuracy"] == np.mean(network.predict(near_misses) == 1)
    assert row["equal_accuracy"] == np.mean(network.predict(X_test[y_test == 0]) == 0)


def test_auto_chooses_a_strength_for_each_checkpoint_from_the_training_rows(study, tmp_path):
    text = 'task = "xor"\nn = 4\nmethod = "tied"\nstrength = "auto"\nepochs = [1, 20]\nseeds = 1'
    runs = sweep(study(text), tmp_path)

    X, y, X_test, y_test = tasks.xor(4)
    for row in runs.iter_rows(named=True):
        settings = Settings(relation=equality(4), method="tied", hidden=30, epochs=row["epochs"])
        chosen, network = train_with_chosen_strength(settings, X, y, lambda *a: train(*a)[0])
        assert (row["strength"], row["chosen_strength"]) == (None, chosen.strength)
        assert row["test_accuracy"] == np.mean(network.predict(X_test) == y_test)
    assert runs["test_accuracy"][1] > 0.9


def test_verdicts_and_lessons_have_their_own_files_and_leave_the_runs_alone(study, tmp_path):
    text = "n = 3\nseeds = 2\n"
    text += '[[grid]]\nmethod = "tied"\n[[grid]]\nmethod = "standard"\nepochs = [20, 30]'
    sweep(study("verify = true\nteach = [3, 4]\n" + text), tmp_path)
    runs = (tmp_path / "runs.csv").read_bytes()
    assert [len(table) for table in read_results(tmp_path).tables] == [6, 4, 4]
    sweep(study(text), tmp_path / "plain")
    assert [len(table) for table in read_results(tmp_path / "plain").tables] == [6, 0, 0]
    assert (tmp_path / "plain/runs.csv").read_bytes() == runs


def test_the_files_are_the_same_on_one_core_or_two(study, tmp_path):
    path = study('n = 10\nepochs = 2\nseeds = 3\nstrength = "auto"')
    runs = sweep(path, tmp_path / "one", jobs=1)
    sweep(path, tmp_path / "two", jobs=2)
    for name in ("runs.csv", "report.html"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    assert_frame_equal(read_results(tmp_path / "one").runs, runs)
    assert runs["test_accuracy"].n_unique() > 5


def test_processes_give_the_runs_that_threads_give(study, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "render", lambda results, **_: "")
    path = study("n = 10\nepochs = [1, 2]\nseeds = 8")
    threaded = sweep(path, tmp_path / "threads", jobs=2)
    monkeypatch.setattr(sweeping, "MANY_UNITS", 1)
    monkeypatch.setattr(sweeping, "in_threads", pytest.fail)
    assert_frame_equal(sweep(path, tmp_path / "processes", jobs=2), threaded, check_exact=True)


def test_a_device_trains_stacks_that_score_as_the_engine_does(study, tmp_path, monkeypatch):
    sizes, train_many = [], training.train_many

    def counting(jobs, **options):
        sizes.append(len(jobs))
        return train_many(jobs, **options)

    monkeypatch.setattr(page, "render", lambda results, **_: "")
    monkeypatch.setattr(training, "train_many", counting)
    path = study(
        'n = 4\nmethod = ["standard", "erbp-l2"]\nstrength = [0.1, 1]\nepochs = [1, 2]\nseeds = 3'
    )
    stacked = sweep(path, tmp_path / "torch", device="cpu")
    assert sizes == [3, 6]
    assert_frame_equal(stacked, sweep(path, tmp_path / "engine"))
    assert stacked["train_accuracy"].n_unique() > 3


def test_a_device_also_chooses_strengths_verifies_and_teaches(study, tmp_path):
    text = 'n = 3\nmethod = "erbp-l2"\nstrength = "auto"\nepochs = 1\nbatch_size = 12\nseeds = 1'
    runs = sweep(study(text + "\nverify = true\nteach = 3"), tmp_path, device="cpu")
    assert [len(table) for table in read_results(tmp_path).tables] == [1, 1, 1]
    assert runs["chosen_strength"].null_count() == 0


@pytest.mark.parametrize("option", [{"device": "abacus"}, {"device": ""}, {"scheduler": ""}])
def test_a_bad_device_or_scheduler_is_refused_before_the_folder_is_made(study, tmp_path, option):
    with pytest.raises(InputError, match=next(iter(option))):
        sweep(study("n = 3"), tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_a_run_that_diverges_is_a_row_without_accuracies(study, tmp_path):
    # Each step multiplies the distance from D by 1 − 2·lr·strength = −199.
    text = 'n = 3\nmethod = "erbp-l2"\noptimizer = "sgd"\nlr = 0.1\nstrength = 1000\nseeds = 2'
    runs = sweep(study(text), tmp_path)
    assert runs.select("status", "test_accuracy").rows() == [("diverged", None)] * 2
    assert "2 of 2 diverged" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_only_a_prior_on_a_narrow_layer_is_truncated(study, tmp_path):
    text = 'n = 3\nmethod = ["standard", "erbp-l1"]\nhidden = [5, 6]\nseeds = 1'
    runs = sweep(study(text), tmp_path)
    assert runs.filter("truncated").select("method", "hidden").rows() == [("erbp-l1", 5)]


def test_progress_weighs_runs_by_their_work(study, tmp_path):
    shares = []
    text = 'n = 10\nmethod = "standard"\ntrain_size = [10, 90]\nseeds = 1'
    sweep(study(text), tmp_path, jobs=1, progress=shares.append)
    assert shares == pytest.approx([0.1, 1])


def test_an_unusable_folder_is_refused_before_any_run(study, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="folder for the results"):
        sweep(study("n = 3"), tmp_path / "taken", progress=pytest.fail)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_does_not_wait_for_a_long_run(study, tmp_path, monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def long_run(batch, device):
        released.wait(0.3)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(10)
        ended.set()

    monkeypatch.setattr(workers, "perform", long_run)
    with pytest.raises(KeyboardInterrupt):
        sweep(study('n = 3\nmethod = "standard"\nseeds = 1'), tmp_path)
    assert not ended.is_set()
    released.set()

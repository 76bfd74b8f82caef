"""Living inside someone else's process."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import indet

# Far beyond what any step needs, so that only a hang fails.
PATIENCE_SECONDS = 240

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def endless(**keywords):
    return indet.Classifier("cipnn", epochs=100_000, **keywords)


def thread_states():
    """The state of each thread that indet started. Those without a name inherit one."""
    states = []
    for task in Path("/proc/self/task").iterdir():
        try:
            _, name, state, *_ = (task / "stat").read_text().split()
        except OSError:
            continue
        if name.startswith("(indet-"):
            states.append(state)
    return states


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_idle():
    return all("R" not in thread_states() for _ in range(20))


def interrupt_training(model, rows, look=lambda: None):
    """Sends Ctrl-C from a Python thread, which can run only if the fit releases the GIL."""

    def interrupt():
        wait_until(lambda: "R" in thread_states())
        time.sleep(0.3)
        look()
        os.kill(os.getpid(), signal.SIGINT)

    # A process that a script starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    wait_until(is_idle)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*rows)


@on_linux
def test_ctrl_c_stops_a_fit_and_its_threads(blobs):
    model = endless()
    interrupt_training(model, blobs)
    wait_until(is_idle)
    assert not hasattr(model, "classes_")
    assert model.set_params(epochs=40).fit(*blobs).score(*blobs) > 0.8
    wait_until(is_idle)


@on_linux
def test_one_job_runs_on_one_thread(blobs):
    running = []
    interrupt_training(
        endless(n_jobs=1), blobs, lambda: running.extend(thread_states().count("R") for _ in range(50))
    )
    assert np.median(running) == 1


def test_results_do_not_depend_on_the_jobs(blobs):
    one, three = (indet.Classifier(n_jobs=jobs).fit(*blobs).predict_proba(blobs[0]) for jobs in (1, 3))
    assert np.array_equal(one, three)


def fit_and_predict(model, X, y):
    rows = np.vstack([model.predict_proba(row[None]) for row in X[:12]])
    return rows, model.fit(X, y).predict_proba(X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_go_on_from_a_parent_that_has_used_threads(blobs, method):
    model = indet.Classifier("cipnn", epochs=3).fit(*blobs)
    expected = fit_and_predict(model, *blobs)
    with multiprocessing.get_context(method).Pool(1) as pool:
        found = pool.apply_async(fit_and_predict, (model, *blobs)).get(PATIENCE_SECONDS)
    assert all(map(np.array_equal, found, expected))


def test_progress_shows_only_where_it_is_wanted(blobs, capsys):
    indet.Classifier("cipnn", epochs=500, verbose=True).fit(*blobs)
    assert "Training: step" in capsys.readouterr().err
    indet.Classifier("cipnn", epochs=500).fit(*blobs)
    assert capsys.readouterr() == ("", "")

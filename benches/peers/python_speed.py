"""The Python package's speed: beside the command on many rows, and beside LightGBM and CatBoost on one.

    python python_speed.py --indet PATH [--rows N] [--bulk-rows N] [--rounds N] [--model NAME] [--threads N]

Install a release wheel first. The table is synthetic and seeded. The command reads it from an npz file, and
its time to predict is that of `evaluate`, which writes no rows. Memory is measured in a new process, and on
Linux only.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import catboost
import indet
import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import make_classification

COLUMNS = 20
SINGLE_CALLS = 2000
WARMING_ROWS = 100
KINDS = ("array", "pandas")


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    """The median time of a call."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def predict_in_bulk(folder: Path, kind: str, threads: int, rounds: int) -> tuple[float, float]:
    """The time, and how far the process's memory rises as a multiple of the array's size."""
    model = indet.load(folder / "python.indet", n_jobs=threads)
    array = np.load(folder / "bulk.npz")["x"]
    rows = pd.DataFrame(array) if kind == "pandas" else array
    model.predict_proba(rows[:WARMING_ROWS])
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status_bytes("VmRSS")
    time_taken = seconds(partial(model.predict_proba, rows), rounds)
    return time_taken, (status_bytes("VmHWM") - before) / array.nbytes


def time_single_rows(ways: dict[str, Callable[..., object]], rows: NDArray[np.float64]) -> None:
    print("\n| One row from an array | Median | 99th percentile |\n|---|---|---|")
    for name, way in ways.items():
        times = [seconds(partial(way, row[None])) for row in rows]
        median, worst = 1e6 * np.quantile(times, [0.5, 0.99])
        print(f"| {name} | {median:.0f} µs | {worst:.0f} µs |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--indet", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=10_000, help="training rows")
    parser.add_argument("--bulk-rows", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3, help="of fitting and of bulk prediction")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()

    X, y = make_classification(given.rows + given.bulk_rows, COLUMNS, n_informative=10, random_state=0)
    X_train, X_bulk = np.split(np.ascontiguousarray(X), [given.rows])
    y_train, y_bulk = np.split(y, [given.rows])
    model = indet.Classifier(given.model, n_jobs=given.threads)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def time_command(*arguments: str) -> float:
            line = [str(given.indet.resolve()), *arguments, "--threads", str(given.threads)]
            run = partial(subprocess.run, line, cwd=folder, check=True, capture_output=True)
            return seconds(run, given.rounds)

        np.savez(folder / "train.npz", x=X_train, y=y_train)
        np.savez(folder / "bulk.npz", x=X_bulk, y=y_bulk)
        print("| Work | Python | The command |\n|---|---|---|")
        command_fit = time_command("fit", "train.npz", "--model", given.model, "-o", "command.indet")
        python_fit = seconds(partial(model.fit, X_train, y_train), given.rounds)
        print(f"| Fitting {given.rows:,} rows | {python_fit:.2f} s | {command_fit:.2f} s |")

        model.save(folder / "python.indet")
        command_bulk = time_command("evaluate", "command.indet", "bulk.npz")
        for kind in KINDS:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                python_bulk, copies = pool.apply(predict_in_bulk, (folder, kind, given.threads, given.rounds))
            python = f"{python_bulk:.2f} s, and {copies:.2f} times the array in extra memory"
            print(f"| Predicting {given.bulk_rows:,} rows ({kind}) | {python} | {command_bulk:.2f} s |")

    gbm = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(X_train, y_train)
    cat = catboost.CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    cat.fit(X_train, y_train)
    ways: dict[str, Callable[..., object]] = {
        f"indet, `{given.model}`": model.predict_proba,
        "LightGBM's `LGBMClassifier`": gbm.predict_proba,
        "LightGBM's `Booster`": partial(gbm.booster_.predict, num_threads=1),
        "CatBoost": partial(cat.predict_proba, thread_count=1),
    }
    time_single_rows(ways, X_bulk[:SINGLE_CALLS])


if __name__ == "__main__":
    main()

"""The Python package's speed: beside the command on many rows, and beside LightGBM and CatBoost on one.

    python python_speed.py --indet PATH [--rows N] [--model NAME] [--threads N]

Install a release wheel first. The table is synthetic and seeded. The command reads it from an npz file, and
its time to predict is that of `evaluate`, which writes no rows. Memory is measured on Linux only.
"""

import argparse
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
from sklearn.datasets import make_classification

COLUMNS = 20
BULK_ROWS = 1_000_000
ROUNDS = 3
SINGLE_CALLS = 2000


def seconds(work: Callable[[], object], rounds: int = ROUNDS) -> float:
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


def extra_bytes(work: Callable[[], object]) -> int:
    """How far the process's memory rises during a call."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = status_bytes("VmRSS")
    work()
    return status_bytes("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--indet", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=20_000, help="training rows")
    parser.add_argument("--bulk-rows", type=int, default=BULK_ROWS)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()

    X, y = make_classification(given.rows + given.bulk_rows, COLUMNS, n_informative=10, random_state=0)
    X_train, X_bulk = np.split(np.ascontiguousarray(X), [given.rows])
    y_train, y_bulk = np.split(y, [given.rows])
    model = indet.Classifier(given.model, n_jobs=given.threads)

    with tempfile.TemporaryDirectory() as folder:

        def command(*arguments: str) -> None:
            line = [str(given.indet.resolve()), *arguments, "--threads", str(given.threads)]
            subprocess.run(line, cwd=folder, check=True, capture_output=True)

        np.savez(Path(folder) / "train.npz", x=X_train, y=y_train)
        np.savez(Path(folder) / "bulk.npz", x=X_bulk, y=y_bulk)
        command_fit = seconds(partial(command, "fit", "train.npz", "--model", given.model, "-o", "model"))
        python_fit = seconds(partial(model.fit, X_train, y_train))
        print(f"fit {given.rows} rows: Python {python_fit:.2f} s, command {command_fit:.2f} s")
        command_bulk = seconds(partial(command, "evaluate", "model", "bulk.npz"))

    print(f"predict {given.bulk_rows} rows: command {command_bulk:.2f} s")
    for kind, rows in [("array", X_bulk), ("pandas", pd.DataFrame(X_bulk))]:
        predict = partial(model.predict_proba, rows)
        copies = extra_bytes(predict) / X_bulk.nbytes
        print(f"  {kind}: {seconds(predict):.2f} s, extra memory {copies:.2f} times the data")

    gbm = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(X_train, y_train)
    cat = catboost.CatBoostClassifier(verbose=False, allow_writing_files=False).fit(X_train, y_train)
    ways: dict[str, Callable[..., object]] = {
        f"indet {given.model}": model.predict_proba,
        "LightGBM": gbm.predict_proba,
        "LightGBM's Booster": partial(gbm.booster_.predict, num_threads=1),
        "CatBoost": partial(cat.predict_proba, thread_count=1),
    }
    print("one row from an array:")
    for name, way in ways.items():
        times = [seconds(partial(way, row[None]), rounds=1) for row in X_bulk[:SINGLE_CALLS]]
        median, worst = 1e6 * np.quantile(times, [0.5, 0.99])
        print(f"  {name}: median {median:.0f} µs, 99th centile {worst:.0f} µs")


if __name__ == "__main__":
    main()

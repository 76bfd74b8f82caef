"""indet's regression beside CatBoost, and its intervals beside MAPIE's, on the tables of amounts.

Each table is fitted on its `.train.csv` with the defaults and seed 0, and scored on its `.test.csv`. The
seconds are those of fitting and predicting; indet's include reading and writing files, and CatBoost's do not.
MAPIE fits three LightGBM quantile models on three quarters of the training rows, and calibrates on the others.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from mapie.regression import ConformalizedQuantileRegressor

from boosting_peer import fit_catboost, read_tables

COVERAGE = 0.9


def of_indet(indet: str, train: Path, test: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        model, predictions = Path(folder) / "model", Path(folder) / "predictions.csv"
        start = time.perf_counter()
        subprocess.run([indet, "fit", train, "-o", model], check=True, stderr=subprocess.DEVNULL)
        subprocess.run(
            [indet, "predict", model, test, "--coverage", str(COVERAGE), "-o", predictions], check=True
        )
        seconds = time.perf_counter() - start
        scores = json.loads(subprocess.check_output([indet, "score", predictions, "--json"]))
    return {
        "rmse": scores["rmse"],
        "seconds": seconds,
        "coverage": scores["coverage"],
        "width": scores["mean_width"],
    }


def of_peers(train: Path, test: Path) -> dict[str, float]:
    x, y, cut = read_tables(train, test, amounts=True)
    # LightGBM refuses some characters in names.
    x.columns = [f"c{place}" for place in range(x.shape[1])]
    start = time.perf_counter()
    predicted = fit_catboost(x[:cut], y[:cut], amounts=True)(x[cut:])
    seconds = time.perf_counter() - start

    fitted = cut * 3 // 4
    quantiles = lightgbm.LGBMRegressor(objective="quantile", alpha=0.5, verbose=-1, n_jobs=1)
    mapie = ConformalizedQuantileRegressor(quantiles, confidence_level=COVERAGE)
    mapie.fit(x[:fitted], y[:fitted]).conformalize(x[fitted:cut], y[fitted:cut])
    low, high = mapie.predict_interval(x[cut:])[1][:, :, 0].T
    return {
        "catboost_rmse": float(np.sqrt(np.mean((predicted - y[cut:]) ** 2))),
        "catboost_seconds": seconds,
        "mapie_coverage": float(np.mean((low <= y[cut:]) & (y[cut:] <= high))),
        "mapie_width": float(np.mean(high - low)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the folder `amounts` that make_tables.py writes")
    parser.add_argument("--indet", required=True, help="the program to run")
    arguments = parser.parse_args()
    rows = {}
    for train in sorted(arguments.tables.glob("*.train.csv")):
        test = train.with_name(train.name.replace(".train.", ".test."))
        rows[train.name.removesuffix(".train.csv")] = of_indet(arguments.indet, train, test) | of_peers(
            train, test
        )
    results = pd.DataFrame(rows).T
    results["rmse_ratio"] = results.rmse / results.catboost_rmse
    results["width_ratio"] = results.width / results.mapie_width
    print(results.round(3).to_csv(index_label="table"))
    for ratio in ("rmse_ratio", "width_ratio"):
        print(f"geometric mean of {ratio}: {np.exp(np.log(results[ratio]).mean()):.3f}")
    print(f"seconds: {results.seconds.sum():.1f}, against CatBoost's {results.catboost_seconds.sum():.1f}")


if __name__ == "__main__":
    main()

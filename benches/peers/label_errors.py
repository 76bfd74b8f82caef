"""Flipped labels that `indet audit` finds, beside cleanlab over LightGBM.

Each table is a CSV file with a column `label`. A twentieth of its labels are changed to another class at
random, and each tool's most suspect twentieth of the rows is searched for them. cleanlab ranks LightGBM's
five-fold out-of-fold probabilities, by each of two scores, with LightGBM's defaults and with early stopping.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

FLIPPED_SHARE = 0.05
SCORES = ("self_confidence", "normalized_margin")


def flip(labels: NDArray[np.int64], seed: int) -> NDArray[np.int64]:
    rng = np.random.default_rng(seed)
    classes = labels.max() + 1
    rows = rng.choice(len(labels), round(FLIPPED_SHARE * len(labels)), replace=False)
    flipped = labels.copy()
    flipped[rows] = (labels[rows] + rng.integers(1, classes, len(rows))) % classes
    return flipped


def out_of_fold(features: pd.DataFrame, labels: NDArray[np.int64], stops_early: bool) -> NDArray[np.float64]:
    """As indet's members do, a model that stops early judges that on the fold's held-out rows."""
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), "category"))
    probabilities = np.zeros((len(labels), labels.max() + 1))
    for training, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(features, labels):
        model = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1, random_state=0)
        if stops_early:
            model.set_params(n_estimators=1000, learning_rate=0.05)
            model.fit(
                features.iloc[training],
                labels[training],
                eval_X=features.iloc[held_out],
                eval_y=labels[held_out],
                callbacks=[lightgbm.early_stopping(30, verbose=False)],
            )
        else:
            model.fit(features.iloc[training], labels[training])
        probabilities[held_out] = model.predict_proba(features.iloc[held_out])
    return probabilities


def our_order(indet: str, table: pd.DataFrame) -> NDArray[np.int64]:
    with tempfile.TemporaryDirectory() as folder:
        data, audit = Path(folder) / "data.csv", Path(folder) / "audit.csv"
        table.to_csv(data, index=False)
        subprocess.run([indet, "audit", data, "-o", audit], check=True)
        return np.asarray(pd.read_csv(audit)["row"] - 1)


def measure(indet: str, path: Path, seed: int) -> dict[str, int]:
    table = pd.read_csv(path)
    truth, names = pd.factorize(table["label"], sort=True)
    labels = flip(truth, seed)
    orders = {"indet": our_order(indet, table.assign(label=names[labels]))}
    for name, stops_early in (("default", False), ("stopped", True)):
        probabilities = out_of_fold(table.drop(columns="label"), labels, stops_early)
        for score in SCORES:
            quality = get_label_quality_scores(labels, probabilities, method=score)
            orders[f"{name}_{score}"] = np.argsort(quality, kind="stable")
    is_flipped = labels != truth
    flips = int(is_flipped.sum())
    return {"flips": flips} | {name: int(is_flipped[order[:flips]].sum()) for name, order in orders.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--indet", required=True, help="the program to run")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the flips")
    arguments = parser.parse_args()
    rows = {path.stem: measure(arguments.indet, path, arguments.seed) for path in arguments.tables}
    pd.DataFrame(rows).T.to_csv(sys.stdout, index_label="table")


if __name__ == "__main__":
    main()

"""The quality and the speed of indet's reasons, on the tables that `make_tables.py` writes.

exact    correlation with Shapley values from enumeration, on the tables of up to 10 columns
planted  the rank of a planted leak, and the share of a column of noise
similar  how often most of the ten similar rows have the predicted class
speed    seconds for every test row's reasons, beside `pred_contrib` of the five LightGBMs
"""

import argparse
import io
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boosting_peer import fit_lightgbms, read_tables

EXPLAINED_ROWS = 16
BACKGROUND_ROWS = 256
SIMILAR_TRIALS = 30


class Table:
    """One table's files, and a model of it."""

    def __init__(self, indet: str, tables: Path, name: str, folder: Path) -> None:
        self.indet = indet
        self.train = tables / f"{name}.train.csv"
        self.test = tables / f"{name}.test.csv"
        self.model = folder / "model"

    def run(self, *arguments: object, rows: pd.DataFrame | None = None) -> str:
        given: str | None = None if rows is None else rows.to_csv(index=False)
        command = [self.indet, *map(str, arguments)]
        return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout

    def fit(self, rows: pd.DataFrame | None = None) -> None:
        self.run("fit", self.train if rows is None else "-", "-o", self.model, rows=rows)

    def predict(self, rows: pd.DataFrame, *options: object) -> pd.DataFrame:
        text = self.run("predict", self.model, "-", *options, rows=rows)
        return pd.read_csv(io.StringIO(text), dtype={"prediction": str}, keep_default_na=False)


def cells(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def enumerated(table: Table, row: np.ndarray, background: pd.DataFrame, name: str) -> np.ndarray:
    """A row's Shapley values, from predictions of every mixture of it with every background row."""
    width = len(row)
    subsets = np.arange(2**width)
    members = (subsets[:, None] >> np.arange(width)) & 1 == 1
    mixtures = np.where(members[:, None, :], row, background.to_numpy()).reshape(-1, width)
    predicted = table.predict(pd.DataFrame(mixtures, columns=background.columns)).filter(regex="^p_")
    log_odds = np.log(predicted.pop(f"p_{name}") / predicted.sum(axis=1))
    worth = log_odds.to_numpy().reshape(len(subsets), -1).mean(axis=1)
    values = []
    for column in range(width):
        without = subsets[~members[:, column]]
        weights = [1 / (width * math.comb(width - 1, size)) for size in members[without].sum(axis=1)]
        values.append(weights @ (worth[without | 1 << column] - worth[without]))
    return np.array(values)


def exact(table: Table) -> dict[str, Any] | None:
    background = cells(table.train).drop(columns="label").sample(BACKGROUND_ROWS, random_state=0)
    width = background.shape[1]
    if width > 10:
        return None
    table.fit()
    rows = cells(table.test).drop(columns="label").head(EXPLAINED_ROWS)
    reasons = table.predict(rows, "--reasons", width)
    found: list[float] = []
    expected: list[float] = []
    for row, line in zip(rows.to_numpy(), reasons.to_dict("records"), strict=True):
        by_name = {line[f"reason_{rank}"]: line[f"contribution_{rank}"] for rank in range(1, width + 1)}
        found.extend(by_name[column] for column in rows.columns)
        expected.extend(enumerated(table, row, background, line["prediction"]))
    return {"columns": width, "correlation": np.corrcoef(found, expected)[0, 1]}


def planted(table: Table) -> dict[str, Any]:
    rows = cells(table.train)
    random = np.random.default_rng(0)
    is_rarest = rows["label"] == rows["label"].value_counts().idxmin()
    rows["noise"] = random.normal(size=len(rows))
    plants = {
        "noise": rows["noise"],
        "leak": pd.factorize(rows["label"])[0] + 0.2 * random.normal(size=len(rows)),
        "gaps": np.where(is_rarest, np.nan, random.normal(size=len(rows))),
    }
    result = {}
    for name, values in plants.items():
        with_plant = rows.assign(**{name: values})
        table.fit(with_plant)
        drivers = json.loads(table.run("explain", table.model, "-", "--json", rows=with_plant))["features"]
        rank = [driver["feature"] for driver in drivers].index(name)
        result[name] = drivers[rank]["share"] if name == "noise" else rank + 1
    return result


def similar(table: Table) -> dict[str, Any]:
    table.fit()
    predicted = table.predict(cells(table.test))
    sure = predicted[predicted.filter(regex="^p_").max(axis=1) > 0.6]
    result = {}
    for name, own in sure.groupby("prediction"):
        majorities = 0
        for number in own["row"].head(SIMILAR_TRIALS):
            found = json.loads(table.run("explain", table.model, table.test, "--row", number, "--json"))
            majorities += sum(row["label"] == name for row in found["training_rows"]) > 5
        result[str(name)] = f"{majorities} of {min(len(own), SIMILAR_TRIALS)}"
    return result


def speed(table: Table) -> dict[str, Any]:
    table.fit()
    x, y, cut = read_tables(table.train, table.test, amounts=False)
    models = fit_lightgbms(x.iloc[:cut], y[:cut], amounts=False)
    start = time.perf_counter()
    table.run("predict", table.model, table.test, "--reasons", 3)
    middle = time.perf_counter()
    for model in models:
        model.predict(x.iloc[cut:], pred_contrib=True)
    return {"indet": middle - start, "lightgbm": time.perf_counter() - middle}


def main() -> None:
    measures = {measure.__name__: measure for measure in (exact, planted, similar, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("tables", type=Path, help="the folder of tables")
    parser.add_argument("names", nargs="*", help="some of its tables")
    parser.add_argument("--indet", required=True, help="the program to run")
    arguments = parser.parse_args()
    every_name = sorted(path.name.split(".")[0] for path in arguments.tables.glob("*.train.csv"))
    for name in arguments.names or every_name:
        with tempfile.TemporaryDirectory() as folder:
            result = measures[arguments.measure](Table(arguments.indet, arguments.tables, name, Path(folder)))
        if result:
            print(json.dumps({"table": name} | result), flush=True)


if __name__ == "__main__":
    main()

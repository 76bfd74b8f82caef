"""Coverage and size of indet's conformal sets, on the tables that `make_tables.py` writes.

Each table is fitted on its `.train.csv` with the defaults and seed 0, and scored on its `.test.csv`.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def measure(indet: str, train: Path, coverage: float) -> dict[str, float]:
    test = train.with_name(train.name.replace(".train.", ".test."))
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model"
        subprocess.run([indet, "fit", train, "-o", model], check=True, stderr=subprocess.DEVNULL)
        info = json.loads(subprocess.check_output([indet, "info", model, "--json"]))
        evaluate = [indet, "evaluate", str(model), str(test), "--coverage", str(coverage), "--json"]
        sets = json.loads(subprocess.check_output(evaluate))["sets"]
    frequencies = info["class_frequencies"]
    rarest = sets["per_class"][frequencies.index(min(frequencies))]
    return {
        "classes": len(frequencies),
        "coverage": 100 * sets["coverage"],
        "rarest_coverage": 100 * rarest["coverage"],
        "size": sets["mean_size"],
        "rarest_size": rarest["mean_size"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the folder of tables")
    parser.add_argument("--indet", required=True, help="the program to run")
    parser.add_argument("--coverage", type=float, default=0.9)
    arguments = parser.parse_args()
    rows = {
        train.name.removesuffix(".train.csv"): measure(arguments.indet, train, arguments.coverage)
        for train in sorted(arguments.tables.glob("*.train.csv"))
    }
    results = pd.DataFrame(rows).T
    results.loc["mean"] = results.mean()
    print(results.round(2).to_csv(index_label="table"), end="")


if __name__ == "__main__":
    main()

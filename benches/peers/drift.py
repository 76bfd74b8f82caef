"""How often `indet drift` names a column of an untouched table, and the right one of a broken table.

Each table is a pair NAME.train.csv and NAME.test.csv, as make_tables.py writes them. Every column of
the test file in turn is emptied, and divided by 30 or given new category names.
"""

import argparse
import csv
import io
import json
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Rows = list[list[str]]
Json = dict[str, Any]

BREAKS: dict[str, Callable[[str], str]] = {
    "emptied": lambda cell: "",
    "divided": lambda cell: repr(float(cell) / 30) if float(cell) else cell,
    "recoded": lambda cell: f"code {cell}",
}


def ask(*command: str | Path, rows: Rows | None = None) -> Json:
    text = io.StringIO()
    csv.writer(text).writerows(rows or [])
    done = subprocess.run(command, input=text.getvalue(), capture_output=True, text=True, check=True)
    return dict(json.loads(done.stdout))


def drifted(report: Json) -> set[str]:
    return {column["column"] for column in report["columns"] if column["drifted"]}


def broken(rows: Rows, name: str, change: Callable[[str], str]) -> Rows:
    place = rows[0].index(name)
    return rows[:1] + [[*row[:place], row[place] and change(row[place]), *row[place + 1 :]] for row in rows[1:]]


def break_each_column(indet: str, model: Path, rows: Rows, counts: Counter[str]) -> None:
    schema = ask(indet, "info", model, "--json")["schema"]
    for column in schema["columns"]:
        name = column["name"]
        for kind in ("emptied", "recoded" if "categories" in column else "divided"):
            try:
                changed = broken(rows, name, BREAKS[kind])
            except ValueError:
                changed = rows
            if changed == rows:
                print(f"  {name} cannot be {kind}: it holds only zeros, or no plain numbers")
                continue
            named = drifted(ask(indet, "drift", model, "-", "--json", rows=changed))
            counts[kind] += 1
            counts[f"{kind}, named"] += name in named
            counts[f"{kind}, another named"] += bool(named - {name})
            if name not in named:
                print(f"  missed: {name} {kind}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the folder of tables")
    parser.add_argument("models", type=Path, help="a folder that keeps the fitted models")
    parser.add_argument("--indet", required=True, help="the program to run")
    parser.add_argument("--model", default="auto", help="the kind of model to fit")
    parser.add_argument("--only-untouched", action="store_true")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    for training in sorted(arguments.tables.glob("*.train.csv")):
        name = training.name.removesuffix(".train.csv")
        test = training.with_name(f"{name}.test.csv")
        model = arguments.models / f"{name}.{arguments.model}.safetensors"
        if not model.exists():
            fit = [arguments.indet, "fit", training, "--model", arguments.model, "-o", model]
            subprocess.run(fit, capture_output=True, check=True)
        report = ask(arguments.indet, "drift", model, test, "--json")
        counts["untouched"] += 1
        counts["untouched, a column named"] += bool(drifted(report))
        counts["untouched, predictions drifted"] += report["predictions"]["drifted"]
        counts["untouched, novelty drifted"] += report["novelty"]["drifted"]
        print(f"{name}: {report['novelty']['share']:.2%} novel, named {sorted(drifted(report))}", flush=True)
        if not arguments.only_untouched:
            with test.open(newline="") as file:
                break_each_column(arguments.indet, model, list(csv.reader(file)), counts)
    for outcome, count in sorted(counts.items()):
        print(f"{outcome}: {count}")


if __name__ == "__main__":
    main()

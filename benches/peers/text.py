"""The log loss of indet on free text beside TF-IDF with logistic regression, and its cost on many rows.

Each file has a text column and a column `label`. The many rows are made by recombining sentences of the
training rows of one class, so that they are not copies. Their log loss would mean nothing.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

# Runs a command and prints what it cost. A child's peak memory starts at its parent's, so the parent is small.
METER = """
import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def peer_loss(train: pd.DataFrame, test: pd.DataFrame, column: str) -> float:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    regression = LogisticRegressionCV(Cs=[1, 3, 10, 30], cv=3, scoring="neg_log_loss", max_iter=300)
    model = make_pipeline(words, regression).fit(train[column], train["label"])
    return float(log_loss(test["label"], model.predict_proba(test[column]), labels=model.classes_))


def fit(indet: str, data: Path, model: Path) -> dict[str, float]:
    command = [sys.executable, "-c", METER, indet, "fit", str(data), "-o", str(model)]
    start = time.perf_counter()
    two_threads = os.environ | {"RAYON_NUM_THREADS": "2"}
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=two_threads).stdout
    cpu_seconds, peak_kilobytes = map(float, printed.split()[-2:])
    return {
        "fit_s": time.perf_counter() - start,
        "cpu_s": cpu_seconds,
        "peak_mb": peak_kilobytes * 1024 / 1e6,
        "model_mb": model.stat().st_size / 1e6,
    }


def our_loss(indet: str, model: Path, test: Path) -> float:
    printed = subprocess.run([indet, "evaluate", model, test, "--json"], check=True, stdout=subprocess.PIPE)
    return float(json.loads(printed.stdout)["log_loss"])


def recombined(train: pd.DataFrame, column: str, rows: int) -> pd.DataFrame:
    """Each new row has the class and the number of sentences of a random old one, but at least three."""
    rng = np.random.default_rng(0)
    split = train[column].map(re.compile(r"(?<=[.!?])\s+").split)
    pools = {label: own.explode().to_numpy() for label, own in split.groupby(train["label"])}
    picked = rng.integers(len(train), size=rows)
    labels = train["label"].to_numpy()[picked]
    lengths = split.map(len).clip(lower=3).to_numpy()[picked]
    texts = [" ".join(rng.choice(pools[label], size)) for label, size in zip(labels, lengths, strict=True)]
    return pd.DataFrame({column: texts, "label": labels})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--indet", required=True, help="the program to run")
    parser.add_argument("--text", default="review", help="the text column")
    parser.add_argument("--rows", type=int, default=100_000, help="the number of recombined rows; 0 for none")
    arguments = parser.parse_args()
    train = pd.read_csv(arguments.train, keep_default_na=False)
    test = pd.read_csv(arguments.test, keep_default_na=False)

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model"
        cost = fit(arguments.indet, arguments.train, model)
        ours = our_loss(arguments.indet, model, arguments.test)
        peer = peer_loss(train, test, arguments.text)
        losses = {"log_loss": ours, "tf_idf_log_loss": peer, "ratio": ours / peer}
        print(json.dumps({"rows": len(train)} | losses | cost), flush=True)
        if arguments.rows > 0:
            many = Path(folder) / "many.csv"
            recombined(train, arguments.text, arguments.rows).to_csv(many, index=False)
            print(json.dumps({"rows": arguments.rows} | fit(arguments.indet, many, model)))


if __name__ == "__main__":
    main()

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import indet


def make_loans(rows, seed):
    """A table with numbers, gaps, text and booleans, whose label follows from three of its columns."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": random.normal(50, 10, rows).round(2),
            "age": random.integers(18, 80, rows),
            "town": random.choice(["Ayr", "Bath", "Cork"], rows),
            "owner": random.random(rows) < 0.4,
            "noise": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(3)),
        }
    )
    score = (table.income - 50) / 5 + (table.town == "Bath") - table.owner + random.normal(0, 0.7, rows)
    return table, pd.Series(np.where(score > 0, "repaid", "default"), name="outcome")


@pytest.fixture(scope="session")
def loans():
    return make_loans(400, seed=0)


@pytest.fixture(scope="session")
def new_loans():
    return make_loans(80, seed=1)


@pytest.fixture(scope="session")
def loan_model(loans):
    return indet.Classifier().fit(*loans)


@pytest.fixture
def blobs():
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 150)
    return random.normal(size=(150, 4)) + 2.5 * np.eye(4)[y], y


@pytest.fixture
def command(tmp_path):
    """Runs the command that the wheel installed, in the test's folder."""

    def run(*arguments, check=True):
        program = Path(sys.executable).with_name("indet")
        return subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=check)

    return run

"""Writes synthetic tables of awkward shapes, as OUT/NAME.train.csv and OUT/NAME.test.csv.

    make_shapes.py OUT                              # every shape but `tall`, which takes 1.3 GB
    make_shapes.py OUT checkerboard --rows 50000    # chosen shapes, with so many training rows

The target is the column "label". A shape's test rows depend on the seed alone, and not on --rows.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Sample = tuple[NDArray[Any], NDArray[Any]]
# Draws so many rows of one problem, and their classes.
Draw = Callable[[Generator, int], Sample]

CHUNK_ROWS = 100_000
DECIMALS = 4


def toss(rng: Generator, log_odds: Floats) -> NDArray[np.bool_]:
    return rng.logistic(size=len(log_odds)) < log_odds


def categories(problem: Generator) -> Draw:
    """50 columns of 900 equally common categories. Those of the first ten shift the odds."""
    columns, kinds, informative = 50, 900, 10
    effects = problem.normal(scale=0.8, size=(informative, kinds))
    names = np.array([f"k{kind}" for kind in range(kinds)])

    def draw(rng: Generator, rows: int) -> Sample:
        codes = rng.integers(kinds, size=(rows, columns))
        log_odds = effects[np.arange(informative), codes[:, :informative]].sum(axis=1)
        return names[codes], toss(rng, log_odds)

    return draw


def classes(problem: Generator) -> Draw:
    """1,000 overlapping Gaussian classes in 32 columns."""
    centres = problem.normal(size=(1000, 32))

    def draw(rng: Generator, rows: int) -> Sample:
        labels = rng.integers(len(centres), size=rows)
        return centres[labels] + rng.normal(size=(rows, centres.shape[1])), labels

    return draw


def wide(problem: Generator) -> Draw:
    """10,000 Gaussian columns, of which 30 shift with the class."""
    shifts = np.zeros(10_000)
    shifts[problem.choice(len(shifts), size=30, replace=False)] = 0.8

    def draw(rng: Generator, rows: int) -> Sample:
        labels = rng.integers(2, size=rows)
        return rng.normal(size=(rows, len(shifts))) + np.outer(labels, shifts), labels

    return draw


def gaps(problem: Generator) -> Draw:
    """300 noisy views of 20 factors that set the odds, with 30% of the cells missing."""
    loadings = problem.normal(scale=0.25, size=(20, 300))
    slopes = problem.normal(scale=0.6, size=len(loadings))

    def draw(rng: Generator, rows: int) -> Sample:
        factors = rng.normal(size=(rows, len(loadings)))
        values = factors @ loadings + rng.normal(size=(rows, loadings.shape[1]))
        values[rng.random(values.shape) < 0.3] = np.nan
        return values, toss(rng, factors @ slopes)

    return draw


def nonlinear(_problem: Generator) -> Draw:
    """20 Gaussian columns. Products, waves and steps in the first ten set the odds."""

    def draw(rng: Generator, rows: int) -> Sample:
        values = rng.normal(size=(rows, 20))
        x = values.T
        products = x[0] * x[1] + np.sin(3 * x[2]) * x[3]
        steps = 1.5 * ((x[4] > 0.5) & (x[5] < 0)) + np.sign(x[6] * x[7]) * np.abs(x[8])
        return values, toss(rng, 1.2 * (products + steps) + 0.5 * x[9])

    return draw


def checkerboard(_problem: Generator) -> Draw:
    """A noise-free 4 x 4 checkerboard beside eight columns of noise."""

    def draw(rng: Generator, rows: int) -> Sample:
        values = rng.integers(10**DECIMALS, size=(rows, 10)) / 10**DECIMALS
        return values, (4 * values[:, :2]).astype(int).sum(axis=1) % 2

    return draw


def pockets(problem: Generator) -> Draw:
    """Ten uniform columns. One row in 1,000 is positive, in one of four cubes of the first three."""
    count, dimensions, share = 4, 3, 0.001
    side = (share / count) ** (1 / dimensions)
    corners = problem.uniform(0.05, 0.95 - side, size=(count, dimensions))

    def draw(rng: Generator, rows: int) -> Sample:
        values = rng.random((rows, 10)).round(DECIMALS)
        offsets = values[:, None, :dimensions] - corners
        return values, np.asarray(((offsets >= 0) & (offsets < side)).all(axis=2).any(axis=1))

    return draw


class Shape(NamedTuple):
    problem: Callable[[Generator], Draw]
    train_rows: int
    test_rows: int


SHAPES = {
    "categories": Shape(categories, 20_000, 10_000),
    "classes": Shape(classes, 20_000, 10_000),
    "wide": Shape(wide, 200, 1000),
    "gaps": Shape(gaps, 3000, 3000),
    "checkerboard": Shape(checkerboard, 50_000, 20_000),
    "pockets": Shape(pockets, 500_000, 200_000),
    "nonlinear": Shape(nonlinear, 20_000, 100_000),
    "tall": Shape(nonlinear, 10_000_000, 100_000),
}


def write(path: Path, draw: Draw, rng: Generator, rows: int) -> None:
    with path.open("w", newline="") as file:
        for start in range(0, rows, CHUNK_ROWS):
            values, labels = draw(rng, min(CHUNK_ROWS, rows - start))
            table = pd.DataFrame(values).round(DECIMALS).add_prefix("x")
            table["label"] = labels.astype(int)
            table.to_csv(file, header=start == 0, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--rows", type=int, help="training rows, in place of each shape's own number")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    names = args.shapes or [name for name in SHAPES if name != "tall"]
    if unknown := [name for name in names if name not in SHAPES]:
        parser.error(f"no such shape: {', '.join(unknown)}")

    args.out.mkdir(parents=True, exist_ok=True)
    for name in names:
        shape = SHAPES[name]
        problem, train, test = np.random.default_rng(args.seed).spawn(3)
        draw = shape.problem(problem)
        write(args.out / f"{name}.train.csv", draw, train, args.rows or shape.train_rows)
        write(args.out / f"{name}.test.csv", draw, test, shape.test_rows)


if __name__ == "__main__":
    main()

"""Warnings and progress."""

import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

# Groups that hold fewer than one row in this many hardly change a fit.
NOTABLE_ONE_IN = 20
QUIET_SECONDS = 2.0
REDRAW_SECONDS = 0.5

RELATIONS = {
    "copies": "exact copies",
    "near_copies": "near copies",
    "runs": "runs of neighbouring rows that resemble each other",
}

TIME_HANDLINGS = {
    "later_rows": "The label changes with {}, so the model is tuned and judged on later rows. "
    "If new rows will come from the same period, give `independent_rows=True`.",
    "same_period": "The label changes with {}, so the estimate holds only for rows of the same period. "
    "To judge the model on later rows, give it as `time=`.",
    "left_out": "Left out {}, which follows the order of the rows, as the label does. "
    "`independent_rows=True` keeps it.",
}


class DataWarning(UserWarning):
    """Something that was left out, assumed or found in the data."""


def warn(messages: Iterable[str]) -> None:
    """Warns from the first line that is outside this package."""
    for message in messages:
        level = 1
        while sys._getframe(level - 1).f_code.co_filename.startswith(os.path.dirname(__file__)):
            level += 1
        warnings.warn(message, DataWarning, stacklevel=level)


def of_findings(findings: dict[str, Any], rows: int) -> Iterator[str]:
    """What a fit found that its user may have to act on."""
    for relation in findings["relations"]:
        kind = relation["kind"]
        if "declared" in kind or relation["rows"] * NOTABLE_ONE_IN < rows:
            continue
        if isinstance(kind, str):
            found = RELATIONS.get(kind, "related rows")
        else:
            found = f"rows that share their {kind['identifier']['column']!r}"
        yield (
            f"Found {found}: {relation['rows']} rows in {relation['groups']} group(s), each held out whole. "
            "A split at random would flatter the model, unless new rows will belong to these same groups; "
            "if they will, give `independent_rows=True`."
        )
    if copies := findings["validation_copies"]:
        yield f"{copies} validation rows copy training rows, exactly or nearly, which flatters the estimate."
    if time := findings.get("time"):
        yield TIME_HANDLINGS[time["handling"]].format(repr(time["column"]))
    if findings["telltales"]:
        names = ", ".join(
            f"{found['column']!r} ({found['accuracy']:.1%} right)" for found in findings["telltales"]
        )
        yield (
            f"One column alone all but gives the label away: {names}. "
            "If it is known only after the label is, leave it out with `ignore=`."
        )


class Progress:
    """One line on standard error, redrawn in place. Unless `verbose` decides, it shows for a long fit in
    a terminal or a notebook."""

    def __init__(self, verbose: bool | None) -> None:
        is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self.is_shown = is_watched if verbose is None else bool(verbose)
        self.start = time.monotonic()
        self.due = self.start + (QUIET_SECONDS if verbose is None else 0)
        self.width = 0

    def __call__(self, step: int, steps: int) -> None:
        now = time.monotonic()
        if self.is_shown and now >= self.due:
            self.due = now + REDRAW_SECONDS
            stage = f"step {step} of {steps}" if steps else "preparing"
            self.draw(f"Training: {stage}, {now - self.start:.0f} s")

    def draw(self, line: str) -> None:
        print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self.width:
            self.draw("")

"""A long table in batches of rows, so that no copy is made of it all."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from indet._columns import is_pandas

# A batch has this many values for each thread, and at least this many rows.
THREAD_VALUES = 1 << 17
THREAD_ROWS = 1024

# These are sliced without a copy, as arrays and pandas' frames are.
ARROW_TABLES = (("polars", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch"))


def _is_arrow_table(X: Any) -> bool:
    return any(isinstance(X, getattr(sys.modules.get(module), kind, ())) for module, kind in ARROW_TABLES)


def batches(X: Any, threads: int) -> Iterator[Any] | None:
    """None if X is short, or is no table that can be sliced."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2 or shape[0] <= THREAD_ROWS:
        return None
    if not (isinstance(X, np.ndarray) or is_pandas(X, "DataFrame") or _is_arrow_table(X)):
        return None
    rows, width = shape
    batch_rows = max(THREAD_VALUES // max(width, 1), THREAD_ROWS) * (threads or os.cpu_count() or 1)
    if rows <= batch_rows:
        return None
    by_place = X.iloc if is_pandas(X, "DataFrame") else X
    return (by_place[first : first + batch_rows] for first in range(0, rows, batch_rows))

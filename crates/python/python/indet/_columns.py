"""Columns of NumPy and pandas, in the few forms that the native module turns into Arrow's.

pandas' own Arrow export needs pyarrow, adds the index as a column, and fails on mixed objects.
"""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Every whole number up to this is exact as a double.
MOST_EXACT = 2**53


@dataclass
class Times:
    microseconds: NDArray[np.int64]


@dataclass
class Text:
    codes: NDArray[np.int64]
    texts: list[str]


@dataclass
class Categories:
    codes: NDArray[np.int64]
    categories: list[str]


Column = NDArray[Any] | Times | Text | Categories


def is_pandas(value: object, kind: str) -> bool:
    """Whether it is of one of pandas' types, found without importing pandas."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def spelt(value: object) -> str:
    """A cell's text in a CSV file. A missing one is empty."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value + 0).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return "" if is_missing else str(value)


def column(values: Any) -> Column:
    """A series or a vector, copied only if its type must change."""
    return _of_series(values) if is_pandas(values, "Series") else _of_array(np.asarray(values))


def _of_array(values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported")
    if kind == "b":
        return values
    if kind == "f":
        return np.require(values, np.float32 if values.itemsize <= 4 else np.float64, "A")
    if kind == "i" or (kind == "u" and int(values.max(initial=0)) <= np.iinfo(np.int64).max):
        return np.require(values, np.int64, "A")
    if kind == "M":
        return Times(values.astype("datetime64[us]").view(np.int64))
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    places: dict[str, int] = {}
    codes = [places.setdefault(spelt(cell), len(places)) for cell in values.tolist()]
    return Text(np.array(codes, np.int64), list(places))


def _of_series(series: Any) -> Column:
    dtype = series.dtype
    if is_pandas(dtype, "CategoricalDtype"):
        return Categories(series.cat.codes.to_numpy(np.int64), [spelt(name) for name in dtype.categories])
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _of_array(series.to_numpy())
    # Times with a zone go on as text, which keeps their local hour.
    if dtype.kind in "mM" and getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None) is None:
        return _of_array(
            series.to_numpy(f"{dtype.kind}8[us]", na_value=np.array("NaT", f"{dtype.kind}8[us]")[()])
        )
    if dtype.kind in "iuf":
        is_single = dtype.kind == "f" and getattr(dtype, "itemsize", 8) == 4
        numbers: NDArray[Any] = series.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(numbers) >= MOST_EXACT).any():
            return numbers
    try:
        codes, uniques = series.factorize()
    except TypeError:
        return _of_array(series.to_numpy(object))
    return Text(codes.astype(np.int64, copy=False), [spelt(cell) for cell in uniques.tolist()])

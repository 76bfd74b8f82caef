"""X, whatever holds it, with the columns that come beside it."""

import sys
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indet import _indet
from indet._columns import Column, column, is_pandas
from indet._keywords import given, listed


def positional_names(width: int) -> list[str]:
    """What the command line calls the columns of a file without a header."""
    return [f"column {place + 1}" for place in range(width)]


def _array(X: Any) -> NDArray[Any]:
    if hasattr(X, "tocsr"):
        raise TypeError("sparse data is not supported; convert it with `X.toarray()`")
    array = np.asarray(X)
    if array.dtype.kind in "SU" and not isinstance(X, np.ndarray):
        # NumPy would spell the numbers among them, and NaN as a word.
        array = np.asarray(X, object)
    if isinstance(X, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(X), np.nan, array)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.ndim == 0:
        raise TypeError(f"X must be an array or a data frame, but is a {type(X).__name__}")
    if array.ndim == 1:
        raise ValueError(
            "X must have a row for each sample, but has one axis. Reshape your data with "
            "`X.reshape(1, -1)` if it is one row, or `X.reshape(-1, 1)` if it is one column."
        )
    return array


def _stream(table: Any) -> _indet.Stream:
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(table, polars.DataFrame) and polars.Null in table.dtypes:
        # Polars exports a column of nothing but nulls with a buffer that Arrow's reader refuses.
        table = table.cast({polars.Null: polars.Float64})
    return _indet.Stream(table.__arrow_c_stream__())


class Rows:
    """An array, a pandas frame, or any table that has `__arrow_c_stream__`."""

    def __init__(self, X: Any) -> None:
        self.array: NDArray[Any] | None = None
        self.stream: _indet.Stream | None = None
        self.frame = X if is_pandas(X, "DataFrame") else None
        self.count = len(X) if hasattr(X, "__len__") and hasattr(X, "columns") else None
        self.beside: dict[str, Column] = {}
        if self.frame is not None:
            self.has_names = any(isinstance(name, str) for name in X.columns)
            self.names = [str(name) for name in X.columns] if self.has_names else positional_names(X.shape[1])
        elif hasattr(X, "__arrow_c_stream__") and not is_pandas(X, "Series"):
            self.stream = _stream(X)
            self.has_names = True
            self.names = self.stream.names
        else:
            self.array = _array(X)
            self.count = len(self.array)
            self.has_names = False
            self.names = positional_names(int(np.prod(self.array.shape[1:])))
        if not self.names:
            raise ValueError(f"X has 0 feature(s) (shape=({self.count}, 0)) while a minimum of 1 is required.")

    def rename(self, names: list[str]) -> None:
        """Names the columns by their positions."""
        if len(self.names) != len(names):
            raise ValueError(
                f"X has {len(self.names)} features, but Classifier is expecting {len(names)} features as input"
            )
        self.names = names

    def named(self, keyword: str, columns: Any) -> list[str]:
        """The names of columns that are given by name, or by position from 0."""
        names = []
        for name in listed(columns) or []:
            if isinstance(name, Integral) and not -len(self.names) <= int(name) < len(self.names):
                raise ValueError(f"`{keyword}=` has the position {name}, but X has {len(self.names)} columns")
            names.append(self.names[int(name)] if isinstance(name, Integral) else name)
        return names

    def add(self, name: str, values: Any) -> str:
        """Puts a column beside X, and returns a name for it that no other has."""
        shape = np.shape(values if hasattr(values, "shape") else np.asarray(values))
        if len(shape) != 1 or self.count not in (None, shape[0]):
            raise ValueError(
                f"`{name}` must have one value for each of {self.count} rows, but has the shape {shape}"
            )
        self.count = shape[0]
        taken = {other.strip().casefold() for other in [*self.names, *self.beside]}
        while name.strip().casefold() in taken:
            name += "_"
        self.beside[name] = column(values)
        return name

    def name_or_add(self, keyword: str, values: Any) -> str | None:
        """For an argument that is either the name of a column of X, or one value a row."""
        return values if values is None or isinstance(values, str) else self.add(keyword, values)

    def as_images(
        self, keywords: dict[str, Any], like: _indet.Model | _indet.Data | None, threads: int
    ) -> _indet.Data | None:
        """None unless it is an array of images."""
        if self.array is None or self.array.ndim < 3 or self.array.dtype.kind not in "biuf":
            return None
        values = np.ascontiguousarray(self.array)
        array = (values.reshape(-1).view(np.uint8), values.dtype.str, values.shape)
        reading = _indet.Reading(given(keywords), like, threads)
        return reading.images(array, list(self.beside), list(self.beside.values()), threads)

    def as_table(
        self, keywords: dict[str, Any], like: _indet.Model | _indet.Data | None, threads: int
    ) -> _indet.Data:
        columns: list[Column] = []
        if self.frame is not None:
            columns = [column(series) for _, series in self.frame.items()]
        elif self.array is not None:
            columns = [column(values) for values in self.array.reshape(len(self.array), len(self.names)).T]
        names = [*self.names, *self.beside]
        reading = _indet.Reading(given(keywords), like, threads)
        return reading.table(names, self.stream, [*columns, *self.beside.values()], self.count, threads)

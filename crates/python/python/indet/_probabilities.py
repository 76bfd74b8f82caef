"""Any model's probabilities and the true labels, as the native module takes them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indet._columns import spelt


def matrix(probabilities: ArrayLike, are_logs: bool) -> NDArray[np.float64]:
    """One column a class. A vector holds the probabilities of the second of two classes."""
    values = np.require(probabilities, np.float64, ["ALIGNED", "ENSUREARRAY"])
    if values.ndim == 1 and not are_logs:
        return np.column_stack([1 - values, values])
    if values.ndim != 2:
        raise ValueError(f"the probabilities must have the shape (rows, classes), but have {values.shape}")
    return values


def true_columns(y: Any, labels: Any, columns: int) -> NDArray[np.intp]:
    """The column of each row's class, or `columns` for a class that has none. Without `labels`, the columns
    are the classes of `y`, sorted."""
    truth = np.asarray(y)
    if truth.ndim != 1:
        raise ValueError(f"y must have one label a row, but has the shape {truth.shape}")
    if truth.dtype.kind in "fO" and not all(isinstance(it, str) or spelt(it) for it in set(truth.tolist())):
        raise ValueError("y lacks some labels; fill them in, or leave those rows out")
    found, indices = np.unique(truth, return_inverse=True)
    classes = found if labels is None else np.asarray(labels)
    if classes.shape != (columns,):
        raise ValueError(
            f"there are {columns} columns of probabilities, but {classes.size} classes; "
            "give the class of each column in `labels=`"
        )
    column_of = {label: column for column, label in enumerate(classes)}
    if len(column_of) < columns:
        raise ValueError("`labels=` has a class twice")
    return np.array([column_of.get(label, columns) for label in found], np.intp)[indices]

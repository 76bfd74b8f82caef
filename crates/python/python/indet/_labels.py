"""Labels in the type that they had. The native module knows classes only by their text."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from indet._columns import is_pandas, spelt

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def vector(y: Any, are_amounts: bool) -> NDArray[Any]:
    """`y` as one label a row, checked as scikit-learn's estimators check it."""
    if are_amounts:
        amounts = check_array(y, dtype=np.float64, ensure_2d=False, ensure_min_samples=0, input_name="y")
        return np.asarray(column_or_1d(amounts, warn=True))
    if is_pandas(y, "Series") and not y.hasnans:
        # scikit-learn would turn nullable integers and booleans into floats.
        y = y.to_numpy()
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if labels.dtype.kind == "O":
        for row, label in enumerate(labels.tolist()):
            if not isinstance(label, str) and not spelt(label):
                raise ValueError(f"y has no label at position {row}; fill it in, or leave the row out")
    check_classification_targets(labels)
    return labels


def stored(classes: NDArray[Any]) -> dict[str, Any]:
    """The classes as JSON, for the model file."""
    is_time = classes.dtype.kind in "mM"
    return {"dtype": classes.dtype.str, "values": (classes.view(np.int64) if is_time else classes).tolist()}


def restored(names: list[str], stored: dict[str, Any] | None) -> NDArray[Any]:
    """The classes in the model's order. Those of a model that was not fitted in Python are whole numbers or
    booleans if all their names are."""
    if stored is not None and len(stored["values"]) == len(names):
        return np.array(stored["values"], stored["dtype"])
    if all(WHOLE_NUMBER.fullmatch(name) for name in names):
        return np.array([int(name) for name in names])
    if sorted(name.lower() for name in names) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in names])
    return np.array(names, object)

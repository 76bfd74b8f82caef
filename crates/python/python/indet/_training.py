"""From the arguments of `fit` to the rows that it learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indet import _indet, _labels
from indet._keywords import listed
from indet._messages import warn
from indet._rows import Rows

COLUMN_KEYWORDS = ("id", "ignore", "numeric", "categorical", "text")
CELL_KEYWORDS = ("missing", "bad_cells", "decimal", "date_order")


@dataclass
class TrainingRows:
    data: _indet.Data
    labels: NDArray[Any] | None
    names: list[str]
    has_names: bool
    is_images: bool
    validation: _indet.Data | None = None
    # Of images. A table holds its own.
    groups: list[int] | None = None
    times: list[float] | None = None

    def classes(self) -> NDArray[Any]:
        """The label that stands for each class, in the model's order."""
        return np.array([]) if self.labels is None else self.labels[self.data.class_records()]


def cell_rules(params: dict[str, Any]) -> dict[str, Any]:
    return {
        "missing": listed(params["missing"]),
        "bad_cells": params["bad_cells"],
        "decimal": params["decimal"],
        "date_order": params.get("date_order"),
    }


def read(
    params: dict[str, Any], threads: int, X: Any, y: Any, sample_weight: Any, groups: Any, time: Any
) -> TrainingRows:
    rows = Rows(X)
    keywords = cell_rules(params)
    keywords["task"] = params["task"]
    labels = None if y is None else _labels.vector(y, params["task"] == "amounts")
    if labels is not None:
        name = getattr(y, "name", None)
        keywords["label"] = rows.add(name if name and isinstance(name, str) else "label", labels)
    keywords["weight"] = rows.name_or_add("sample_weight", sample_weight)
    if sample_weight is not None and not isinstance(sample_weight, str) and not np.asarray(sample_weight).any():
        raise ValueError("`sample_weight=` is zero for every row")

    roles = {keyword: rows.named(keyword, params[keyword]) for keyword in COLUMN_KEYWORDS}
    data = None if any(roles.values()) else rows.as_images(keywords, None, threads)
    is_images = data is not None
    if data is None:
        roles["groups"] = listed(rows.name_or_add("groups", groups)) or []
        keywords["time"] = rows.name_or_add("time", time)
        if time is not None and not isinstance(time, str):
            # Later rows will not have it, so it gives no features.
            roles["ignore"].append(keywords["time"])
        keywords["positions"] = None if rows.has_names else len(rows.names)
        if rows.count == 1:
            raise ValueError("X has 1 sample, which is too few to learn from")
        data = rows.as_table(keywords | roles, None, threads)
    warn(data.warnings())
    training = TrainingRows(data, labels, rows.names, rows.has_names, is_images)
    if is_images and groups is not None:
        training.groups = np.unique(groups, return_inverse=True)[1].tolist()
    if is_images and time is not None:
        training.times = np.asarray(time).astype(np.float64).tolist()
    return training


def read_validation(
    params: dict[str, Any], threads: int, validation: Any, training: TrainingRows
) -> _indet.Data:
    if not isinstance(validation, tuple | list) or len(validation) not in (2, 3):
        raise TypeError("`validation=` must be (X, y) or (X, y, sample_weight)")
    X, y, sample_weight = (*validation, None)[:3]
    rows = Rows(X)
    if not training.is_images and not (rows.has_names and training.has_names):
        rows.rename(training.names)
    keywords = cell_rules(params)
    are_amounts = params["task"] == "amounts"
    keywords["label"] = None if y is None else rows.add("label", _labels.vector(y, are_amounts))
    keywords["weight"] = rows.name_or_add("sample_weight", sample_weight)
    images = rows.as_images(keywords, training.data, threads) if training.is_images else None
    data = images or rows.as_table(keywords, training.data, threads)
    warn(data.warnings())
    return data

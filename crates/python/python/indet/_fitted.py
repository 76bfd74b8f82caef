"""A fitted model, with what it takes to read rows for it and to name its classes."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from indet import _indet, _labels
from indet._columns import spelt
from indet._keywords import to_json
from indet._messages import warn
from indet._rows import Rows, positional_names

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def source_columns(schema: dict[str, Any]) -> list[str]:
    """The columns that a model's features are read from."""
    plain = [it["name"] for it in schema.get("columns", []) if "date_part" not in it]
    dates = [it["name"] for it in schema.get("dates", [])]
    return list(dict.fromkeys([*plain, *schema.get("texts", []), *dates]))


class Fitted:
    """All of it follows from the model file."""

    def __init__(self, model: _indet.Model) -> None:
        self.model = model
        self.description: dict[str, Any] = json.loads(model.description())
        self.annotation: dict[str, Any] = self.description.pop("annotation", {}).get("python", {})
        # In the model's order, which puts "9" before "10". `order` sorts them as scikit-learn does.
        self.classes = _labels.restored(self.description["classes"], self.annotation.get("classes"))
        self.order = np.argsort(self.classes)

        schema = self.description["schema"]
        self.takes_images = schema["kind"] == "images"
        self.has_names = not self.takes_images and "positions" not in schema
        columns = schema.get("columns", [])
        self.names = self._input_names(schema)
        self.width = (
            schema["channels"] * schema["height"] * schema["width"] if self.takes_images else len(self.names)
        )

        # Where its columns are in an array, if no cell of one needs interpreting.
        place_of = {name.strip(): place for place, name in enumerate(self.names)}
        takes_numbers = all("categories" not in it and it["name"] in place_of for it in columns)
        is_plain = (
            takes_numbers and not self.takes_images and not schema.get("missing") and "texts" not in schema
        )
        self.places = [place_of[it["name"]] for it in columns] if is_plain else None

    def _input_names(self, schema: dict[str, Any]) -> list[str]:
        """The columns of X in training, including any that the model left out."""
        if "columns" in self.annotation:
            return list(self.annotation["columns"])
        if "positions" in schema:
            return [name for name in positional_names(schema["positions"]) if name != self.description["label"]]
        return source_columns(schema)

    def __reduce__(self) -> tuple[type["Fitted"], tuple[_indet.Model]]:
        return Fitted, (self.model,)

    def read_numbers(self, X: Any) -> _indet.Data | None:
        """The short way, for an array of floats that a model of numbers can take as it is."""
        is_array = type(X) is np.ndarray and X.ndim == 2 and X.dtype in FLOATS and X.flags.aligned
        if not is_array or self.places is None or X.shape[1] != self.width:
            return None
        return self.model.numbers(X, self.places)

    def read(
        self, X: Any, keywords: dict[str, Any], threads: int, y: Any = None, sample_weight: Any = None
    ) -> _indet.Data:
        rows = Rows(X)
        if not self.takes_images and not (rows.has_names and self.has_names):
            rows.rename(self.names)
        if y is not None:
            keywords = keywords | {"label": rows.add("label", _labels.vector(y))}
            keywords["weight"] = rows.name_or_add("sample_weight", sample_weight)
        if self.takes_images:
            data = rows.as_images(keywords, self.model, threads)
            if data is None:
                raise ValueError(
                    "the model takes images: an array of the shape (images, height, width[, channels])"
                )
        else:
            data = rows.as_table(keywords, self.model, threads)
        # To a check for drift, bad cells are findings.
        if not keywords.get("columns_optional"):
            warn(data.warnings())
        return data

    def rule(self, cost: Mapping[Any, float] | None = None, coverage: float | None = None) -> str:
        """The costs and the coverage, with the model's own names for the classes."""
        if not isinstance(cost, Mapping | None):
            raise TypeError("`cost=` must map classes to amounts, as in {'fraud': 5}")
        names = dict(zip(self.classes.tolist(), self.description["classes"], strict=True))
        costs = [(names.get(label, spelt(label)), float(amount)) for label, amount in (cost or {}).items()]
        return to_json({"costs": costs, "coverage": None if coverage is None else float(coverage)})

    def label(self, name: str | None) -> Any:
        """The label of the class that the model calls `name`."""
        return None if name is None else self.classes.item(self.description["classes"].index(name))

"""All that a fitted model can be asked."""

import itertools
import json
import operator
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from indet import _indet
from indet._batches import batches
from indet._fitted import Fitted
from indet._keywords import threads
from indet._messages import warn
from indet._report import Report
from indet._training import cell_rules

Answer = TypeVar("Answer")


def _count(keyword: str, value: int) -> int:
    if operator.index(value) < 0:
        raise ValueError(f"`{keyword}=` must be at least 0, but is {value}")
    return value


class Questions:
    """The methods that `Classifier` and `Regressor` share, and that need a fitted model."""

    n_jobs: int | None
    _fitted: Fitted

    def _model(self) -> Fitted:
        # scikit-learn's `check_is_fitted` takes longer than predicting a row.
        try:
            return self._fitted
        except AttributeError:
            name = type(self).__name__
            raise NotFittedError(f"This {name} is not fitted yet; call `fit`, or `indet.load`.") from None

    def _read_quietly(self, X: Any, y: Any = None, sample_weight: Any = None) -> _indet.Data:
        fitted = self._model()
        is_strict = y is None and vars(self)["bad_cells"] == "error" and vars(self)["missing"] is None
        numbers = fitted.read_numbers(X) if is_strict else None
        return numbers or fitted.read_quietly(X, cell_rules(vars(self)), threads(self.n_jobs), y, sample_weight)

    def _read(self, X: Any, y: Any = None, sample_weight: Any = None) -> _indet.Data:
        data = self._read_quietly(X, y, sample_weight)
        warn(data.warnings())
        return data

    def _ask(self, X: Any, question: Callable[[_indet.Data], Answer]) -> list[Answer]:
        """The answer for each batch of X. A message counts the rows and cells of all X, so if there is one
        to give, X is read again as one batch."""
        return self._ask_in_batches(X, question) or [question(self._read(X))]

    def _ask_in_batches(self, X: Any, question: Callable[[_indet.Data], Answer]) -> list[Answer] | None:
        answers = []
        try:
            for batch in batches(X, threads(self.n_jobs)) or ():
                data = self._read_quietly(batch)
                if data.warnings():
                    return None
                answers.append(question(data))
        except ValueError:
            return None
        return answers

    def novelty(self, X: Any) -> NDArray[np.float64]:
        """How unlike the training rows each row is."""
        model = self._model().model
        return np.concatenate(self._ask(X, lambda data: model.novelty(data, threads(self.n_jobs))))

    def is_novel(self, X: Any) -> NDArray[np.bool_]:
        """Whether each row's novelty is above `novelty_threshold_`."""
        threshold: float | None = self._model().description["novelty_threshold"]
        if threshold is None:
            raise ValueError("this model held no rows out, so it has no threshold of novelty")
        return self.novelty(X) > threshold

    def reasons(
        self, X: Any, count: int = 3, *, cost: Mapping[Any, float] | None = None
    ) -> dict[str, list[Any]]:
        """Each row's strongest reasons for its prediction, or with `cost` for its decision, as the columns
        `reason_N`, `value_N` and `contribution_N`. Contributions are to the class's log-odds, or to the
        amount."""
        fitted = self._model()
        found = fitted.model.reasons(
            self._read(X), _count("count", count), fitted.rule(cost), threads(self.n_jobs)
        )
        columns: dict[str, list[Any]] = {}
        # A short text has too few words to fill every column.
        no_reason = {"feature": None, "evidence": 0.0}
        for rank, reasons in enumerate(itertools.zip_longest(*json.loads(found), fillvalue=no_reason), 1):
            columns[f"reason_{rank}"] = [reason["feature"] for reason in reasons]
            if not fitted.takes_images:
                columns[f"value_{rank}"] = [reason.get("value") for reason in reasons]
            columns[f"contribution_{rank}"] = [reason["evidence"] for reason in reasons]
        return columns

    def drivers(self, X: Any) -> dict[str, Any]:
        """The features that matter most over these rows, with their effect curves."""
        fitted = self._model()
        found: dict[str, Any] = json.loads(fitted.model.drivers(self._read(X), threads(self.n_jobs)))
        found["classes"] = [fitted.label(name) for name in found["classes"]]
        return found

    def explain(self, X: Any, row: int = 0, *, top: int = 5, training: Any = None) -> dict[str, Any]:
        """One row's reasons, its unusual columns, and the training rows that are most like it.

        Rows count from 0. With `training`, the (X, y) of the fit, similar rows show their cells.
        """
        fitted = self._model()
        data = self._read(X)
        if not -data.rows <= operator.index(row) < data.rows:
            raise IndexError(f"there is no row {row}; X has {data.rows}")
        rows = self._read_training(training)
        explained = fitted.model.explain(data, row % data.rows, _count("top", top), rows, threads(self.n_jobs))
        found: dict[str, Any] = json.loads(explained)
        found["prediction"] = fitted.label(found["prediction"])
        found["runner_up"] = fitted.label(found["runner_up"])
        for similar in found["training_rows"]:
            similar["row"] -= 1
            similar["label"] = fitted.label(similar["label"])
        return found

    def drift(self, X: Any) -> dict[str, Any]:
        """How these rows' columns, predictions and novelty have moved from the training rows'."""
        fitted = self._model()
        # Bad cells are among its findings, so they are no cause for a warning.
        keywords = cell_rules(vars(self)) | {"bad_cells": "missing", "columns_optional": True}
        data = fitted.read_quietly(X, keywords, threads(self.n_jobs))
        found: dict[str, Any] = json.loads(fitted.model.drift(data, threads(self.n_jobs)))
        return found

    def report(
        self,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        cost: Mapping[Any, float] | None = None,
        coverage: float | None = None,
        training: Any = None,
        title: str = "Model report",
    ) -> Report:
        """One page on how the model does on these rows. Without `y`, it has no scores."""
        fitted = self._model()
        data = self._read(X, y, sample_weight)
        rows = self._read_training(training)
        return Report(fitted.model.report(data, title, fitted.rule(cost, coverage), rows, threads(self.n_jobs)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, which `indet.load` and the command line read."""
        self._model().model.save(path)

    def _read_training(self, training: Any) -> _indet.Data | None:
        if training is None:
            return None
        if not isinstance(training, tuple | list) or len(training) != 2:
            raise TypeError("`training=` must be the (X, y) that the model was fitted on")
        return self._read(*training)

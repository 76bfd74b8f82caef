"""What the classifier and the regressor share in fitting."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from indet import _indet, _labels, _training
from indet._fitted import Fitted
from indet._keywords import given, listed, threads, to_json
from indet._messages import Progress, of_findings, warn
from indet._questions import Questions

Columns = str | int | Sequence[str | int] | None

LIST_KEYWORDS = ("hidden", "gamma", "split", "missing", *_training.COLUMN_KEYWORDS)
# These belong to a machine or a run, so a model file does not store them.
LOCAL_KEYWORDS = ("weights", "device", "n_jobs", "verbose", "random_state")


class Estimator(Questions, BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[str]
    seed: int | None
    verbose: bool | None

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """Fits the model. What it finds in the data comes as a `DataWarning`.

        `sample_weight`, `groups` and `time` are each one value a row, or the name of a column of X. Rows of
        one group are held out together, and with `time` the model is judged on the latest rows. `validation`
        is `(X, y)` or `(X, y, sample_weight)`, to tune and judge on instead.
        """
        params = self._listed_params()
        training = _indet.Training(given(params), threads(self.n_jobs))
        if y is None and training.needs_labels:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        rows = _training.read(params, threads(self.n_jobs), X, y, sample_weight, groups, time)
        if validation is not None:
            rows.validation = _training.read_validation(params, threads(self.n_jobs), validation, rows)

        has_classes = self._task == "classes" and y is not None
        annotation: dict[str, Any] = {
            "classes": _labels.stored(rows.classes()) if has_classes else None,
            "keywords": {name: value for name, value in params.items() if name not in LOCAL_KEYWORDS},
        }
        if rows.has_names:
            annotation["columns"] = rows.names
        with Progress(self.verbose) as progress:
            model = training.fit(rows, to_json({"python": annotation}), progress)
        self._adopt(Fitted(model))
        warn(of_findings(self.description_["findings"], rows.data.rows))
        return self

    def _audit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[_training.TrainingRows, dict[str, Any], dict[str, Any]]:
        """The rows, their audit, and its columns."""
        if y is None:
            raise ValueError("an audit needs y")
        params = self._listed_params()
        training = _indet.Training(given(params), threads(self.n_jobs))
        rows = _training.read(params, threads(self.n_jobs), X, y, sample_weight, groups, None)
        with Progress(self.verbose) as progress:
            audit = json.loads(training.audit(rows, progress))
        warn(of_findings(audit["findings"], rows.data.rows))
        columns = {key: np.array([row[key] for row in audit["rows"]]) for key in audit["rows"][0]}
        columns["row"] = np.array(rows.data.records())[columns["row"]]
        return rows, audit, columns

    def _listed_params(self) -> dict[str, Any]:
        """The keywords, with one seed, and with lists where one item may stand for a list."""
        params: dict[str, Any] = self.get_params()
        state = params.pop("random_state")
        if state is not None and self.seed is not None:
            raise ValueError("`seed=` and `random_state=` are the same setting; give one")
        if state is not None:
            params["seed"] = state.randint(2**31 - 1) if isinstance(state, np.random.RandomState) else state
        lists = {name: listed(params[name]) for name in LIST_KEYWORDS if name in params}
        return params | lists | {"task": self._task}

    def _adopt(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self.description_ = fitted.description
        self.novelty_threshold_: float | None = fitted.description["novelty_threshold"]
        self.n_features_in_ = fitted.width
        if fitted.has_names:
            self.feature_names_in_ = np.array(fitted.names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

"""What only a fitted classifier can be asked."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indet._keywords import threads
from indet._questions import Questions


class ClassQuestions(Questions):
    classes_: NDArray[Any]

    def _decide(self, X: Any, rule: str) -> list[dict[str, Any]]:
        model = self._model().model
        return self._ask(X, lambda data: json.loads(model.decide(data, rule, threads(self.n_jobs))))

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The natural logarithm of each class's probability, in the order of `classes_`."""
        fitted = self._model()
        jobs = threads(self.n_jobs)
        parts = self._ask(X, lambda data: fitted.model.log_probabilities(data, jobs).take(fitted.order, axis=1))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability, in the order of `classes_`."""
        logs = self.predict_log_proba(X)
        np.exp(logs, out=logs)
        return logs

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's most probable class."""
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def decisions(self, X: Any, cost: Mapping[Any, float]) -> NDArray[Any]:
        """Each row's class of least expected cost. `cost` is that of missing a row of a class, where the
        others cost 1."""
        fitted = self._model()
        parts = [decided["decisions"] for decided in self._decide(X, fitted.rule(cost))]
        if parts[0] is None:
            raise ValueError("`cost=` must give the cost of a class")
        labels: NDArray[Any] = np.concatenate([fitted.classes[places] for places in parts])
        return labels

    def sets(self, X: Any, coverage: float = 0.9) -> list[list[Any]]:
        """For each row, classes that hold the true one for at least this share of each class's rows."""
        fitted = self._model()
        parts = self._decide(X, fitted.rule(coverage=float(coverage)))
        labels = fitted.classes.tolist()
        return [[labels[place] for place in places] for decided in parts for places in decided["sets"]]

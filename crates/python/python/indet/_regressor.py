"""The scikit-learn regressor."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from indet._estimator import Columns, Estimator
from indet._keywords import threads


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """A regressor that gives each row's whole distribution.

    X may be an array, or a pandas, Polars or Arrow table, with text, dates, categories and missing values as
    they are. `model` is "auto", "cipnn", "trees" or "text". The other keywords and the attributes are those of
    `Classifier`.
    """

    _task = "amounts"

    def __init__(
        self,
        model: str | None = None,
        *,
        seed: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        false_alarms: float | None = None,
        independent_rows: bool = False,
        id: Columns = None,
        ignore: Columns = None,
        numeric: Columns = None,
        categorical: Columns = None,
        text: Columns = None,
        missing: str | Sequence[str] | None = None,
        bad_cells: str = "error",
        decimal: str | None = None,
        date_order: str | None = None,
        epochs: int | None = None,
        batch: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        hidden: int | Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self.model = model
        self.seed = seed
        self.random_state = random_state
        self.false_alarms = false_alarms
        self.independent_rows = independent_rows
        self.id = id
        self.ignore = ignore
        self.numeric = numeric
        self.categorical = categorical
        self.text = text
        self.missing = missing
        self.bad_cells = bad_cells
        self.decimal = decimal
        self.date_order = date_order
        self.epochs = epochs
        self.batch = batch
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.hidden = hidden
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The mean of each row's amount."""
        model = self._model().model
        return np.concatenate(self._ask(X, lambda data: model.means(data, threads(self.n_jobs))))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> NDArray[np.float64]:
        """The low and the high end of each row's interval. This share of them hold the true amount."""
        model = self._model().model
        return np.concatenate(self._ask(X, lambda data: model.intervals(data, coverage, threads(self.n_jobs))))

    def predict_quantiles(self, X: Any, quantiles: float | Sequence[float]) -> NDArray[np.float64]:
        """One column for each level in `quantiles`."""
        model = self._model().model
        levels = [float(level) for level in np.ravel(quantiles)]
        return np.concatenate(self._ask(X, lambda data: model.quantiles(data, levels, threads(self.n_jobs))))

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None, *, coverage: float = 0.9) -> dict[str, Any]:
        """The scores `rmse`, `mae`, `r2`, `bias` and `crps`, and the intervals' `coverage` and `mean_width`."""
        data = self._read(X, y, sample_weight)
        scores: dict[str, Any] = json.loads(
            self._model().model.evaluate_amounts(data, coverage, threads(self.n_jobs))
        )
        return scores

    def audit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> dict[str, Any]:
        """Ranks the rows by how far out their amounts are, in cross-validation. It neither needs nor changes a
        fitted model.

        The columns are `row` (from 0), `label`, `suggested`, `p_label` and `is_outlier`.
        """
        rows, audit, columns = self._audit(X, y, sample_weight, groups)
        return columns | {"is_outlier": np.arange(rows.data.rows) < audit["outliers"]}

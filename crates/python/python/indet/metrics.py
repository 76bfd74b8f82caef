"""The Risk Profile of any classifier: the generalised mean of the probabilities of the true classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indet import _parts, _probabilities
from indet._keywords import threads
from indet._messages import warn

__all__ = ["DECISIVENESS", "PROBABILITY_ACCURACY", "ROBUSTNESS", "RiskScorer", "risk_profile"]

DECISIVENESS = _parts.DECISIVENESS
PROBABILITY_ACCURACY = _parts.PROBABILITY_ACCURACY
ROBUSTNESS = _parts.ROBUSTNESS

NAMED_POINTS = {
    "decisiveness": DECISIVENESS,
    "probability_accuracy": PROBABILITY_ACCURACY,
    "robustness": ROBUSTNESS,
}


def risk_profile(
    y_true: Any,
    y_proba: ArrayLike,
    kappa: ArrayLike | str = PROBABILITY_ACCURACY,
    *,
    labels: Any = None,
    sample_weight: ArrayLike | None = None,
    log: bool = False,
) -> Any:
    """The Risk Profile, from 0 to 1: a number, or an array for an array of kappas. Higher is better.

    `kappa` may also be "decisiveness", "probability_accuracy" or "robustness". `labels` has the class of each
    column of `y_proba`, by default those of `y_true`, sorted; any other class has probability 0. With `log`,
    `y_proba` holds natural logarithms. A probability of 0 is never raised to a floor, and gives a warning.
    """
    kappas = _kappas(kappa)
    values = _probabilities.matrix(y_proba, log)
    truth = _probabilities.true_columns(y_true, labels, values.shape[1])
    if len(truth) != len(values):
        raise ValueError(f"`y_true` has {len(truth)} rows, but `y_proba` has {len(values)}")
    weights = None
    if sample_weight is not None:
        given = np.asarray(sample_weight, np.float64)
        if given.shape != truth.shape or not (np.isfinite(given) & (given >= 0)).all() or not given.any():
            raise ValueError("`sample_weight=` must have a number of at least 0 for each row, not all 0")
        counts = given > 0
        values, truth, weights = values[counts], truth[counts], given[counts].tolist()
    profile, zeros = _parts.risk_profile(
        values, log, truth.tolist(), weights, kappas.reshape(-1).tolist(), threads(None)
    )
    if zeros and (kappas <= 0).any():
        warn([f"{zeros} row(s) give their true class probability 0, so the profile is 0 up to kappa 0."])
    return np.reshape(profile, kappas.shape) if kappas.ndim else profile[0]


@dataclass(frozen=True)
class RiskScorer:
    """One point of the Risk Profile, for scikit-learn's `scoring=`. It suits any classifier that has
    `predict_proba`, and folds that lack a class."""

    kappa: float | str = PROBABILITY_ACCURACY

    def __post_init__(self) -> None:
        if _kappas(self.kappa).ndim:
            raise ValueError("a scorer takes one kappa")

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        has_logs = hasattr(estimator, "predict_log_proba")
        with np.errstate(divide="ignore"):
            predicted = estimator.predict_log_proba(X) if has_logs else estimator.predict_proba(X)
        labels = estimator.classes_
        return float(
            risk_profile(y, predicted, self.kappa, labels=labels, sample_weight=sample_weight, log=has_logs)
        )

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this before they pass weights on."""
        return True


def _kappas(kappa: ArrayLike | str) -> NDArray[np.float64]:
    if isinstance(kappa, str) and kappa not in NAMED_POINTS:
        raise ValueError(f"`kappa=` must be a number or one of {list(NAMED_POINTS)}, but is {kappa!r}")
    kappas = np.asarray(NAMED_POINTS[kappa] if isinstance(kappa, str) else kappa, np.float64)
    if not np.isfinite(kappas).all():
        raise ValueError("`kappa=` must be finite")
    return kappas

"""Combining the probabilities of models that were fitted apart, by the coupled Bayes rule."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indet import _parts, _probabilities
from indet._keywords import threads

__all__ = ["Rule", "fit", "fuse"]


@dataclass(frozen=True)
class Rule:
    """The parameters of the coupled Bayes rule, as `fit` returns them."""

    kappa: float
    prior: tuple[float, ...]

    def fuse(self, probabilities: Iterable[ArrayLike], *, log: bool = False) -> NDArray[np.float64]:
        """`fuse` with these parameters."""
        return fuse(probabilities, self.kappa, self.prior, log=log)


def fit(
    probabilities: Iterable[ArrayLike],
    y: Any,
    *,
    kappa: float | None = None,
    prior: ArrayLike | None = None,
    labels: Any = None,
    log: bool = False,
) -> Rule:
    """Fits kappa and the prior, unless they are given, on rows that the models did not learn from.

    `labels` has the class of each column, by default those of `y`, sorted. The rest is as in `fuse`.
    """
    models = _models(probabilities, log)
    columns = models[0].shape[1]
    truth = _probabilities.true_columns(y, labels, columns)
    if (unknown := np.flatnonzero(truth == columns)).size:
        raise ValueError(f"the label at position {unknown[0]} of y is not in `labels=`")
    shares = None if prior is None else np.asarray(prior, np.float64).tolist()
    kappa, shares = _parts.fit_fusion(models, log, truth.tolist(), kappa, shares, threads(None))
    return Rule(kappa, tuple(shares))


def fuse(
    probabilities: Iterable[ArrayLike], kappa: float, prior: ArrayLike, *, log: bool = False
) -> NDArray[np.float64]:
    """The fused probabilities of several models, whose arrays have the same rows and the same columns.

    `kappa` is 0 for independent models, and below 0 the more they have in common. `prior` has each class's
    share of the rows that they were trained on. With `log`, the arrays and the result are natural logarithms.
    """
    shares = np.asarray(prior, np.float64).tolist()
    return _parts.fuse(_models(probabilities, log), log, kappa, shares, threads(None))


def _models(probabilities: Iterable[ArrayLike], are_logs: bool) -> list[NDArray[np.float64]]:
    if isinstance(probabilities, np.ndarray) and probabilities.ndim < 3:
        raise ValueError("`probabilities` must be a list with one array for each model")
    models = [_probabilities.matrix(model, are_logs) for model in probabilities]
    if not models:
        raise ValueError("there are no models to fuse")
    return models

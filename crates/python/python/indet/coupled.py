"""The coupled algebra on arrays.

The sign is the paper's: kappa below 0 gives heavy tails, above 0 compact support, and 0 the ordinary function.
All arguments broadcast, kappa too. A function with an `axis` takes a kappa that broadcasts with its result.
Arguments outside a function's domain give NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from indet import _parts
from indet._keywords import threads

__all__ = [
    "add",
    "coupled_probabilities",
    "cross_entropy",
    "divergence",
    "divide",
    "entropy",
    "exp",
    "generalised_mean",
    "log",
    "log_exp",
    "log_from_log",
    "log_product",
    "multiply",
    "power",
    "product",
    "subtract",
]

Doubles = NDArray[np.float64]


def exp(x: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`max(0, 1 + kappa x) ** (1 / kappa)`. Past the cut-off it is infinite for a negative kappa."""
    return _elementwise("exp", x, 0, kappa)


def log_exp(x: ArrayLike, kappa: ArrayLike) -> Doubles:
    """The natural logarithm of `exp`, which does not underflow."""
    return _elementwise("log_exp", x, 0, kappa)


def log(x: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`(x ** kappa - 1) / kappa`, the inverse of `exp`."""
    return _elementwise("log", x, 0, kappa)


def log_from_log(log_x: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`log` of the numbers whose natural logarithms are given."""
    return _elementwise("log_from_log", log_x, 0, kappa)


def add(x: ArrayLike, y: ArrayLike, kappa: ArrayLike) -> Doubles:
    """The coupled sum, `x + y + kappa x y`."""
    return _elementwise("add", x, y, kappa)


def subtract(x: ArrayLike, y: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`(x - y) / (1 + kappa y)`, the inverse of `add`."""
    return _elementwise("subtract", x, y, kappa)


def multiply(x: ArrayLike, y: ArrayLike, kappa: ArrayLike) -> Doubles:
    """The coupled product of two factors, `exp(log(x) + log(y))`."""
    return _elementwise("multiply", x, y, kappa)


def divide(x: ArrayLike, y: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`exp(log(x) - log(y))`, the inverse of `multiply`."""
    return _elementwise("divide", x, y, kappa)


def power(x: ArrayLike, exponent: ArrayLike, kappa: ArrayLike) -> Doubles:
    """`exp(exponent * log(x))`: the `product` of that many copies of `x`."""
    return _elementwise("power", x, exponent, kappa)


def product(factors: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """The coupled product along an axis."""
    return _reduce("product", factors, 0, kappa, axis)


def log_product(log_factors: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """`product` from and to natural logarithms, for numbers beyond a double's range."""
    return _reduce("log_product", log_factors, 0, kappa, axis)


def generalised_mean(values: ArrayLike, kappa: ArrayLike, axis: int = -1, *, weights: ArrayLike = 1) -> Doubles:
    """`mean(values ** kappa) ** (1 / kappa)`, and the geometric mean at 0."""
    if (np.asarray(weights) < 0).any():
        raise ValueError("`weights=` must be at least 0")
    return _reduce("generalised_mean", values, weights, kappa, axis)


def entropy(probabilities: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """The coupled entropy, which is the normalised Tsallis entropy."""
    return _reduce("entropy", probabilities, 0, kappa, axis)


def cross_entropy(truth: ArrayLike, model: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """`entropy` with the weights of `truth` and the logarithms of `model`."""
    return _reduce("cross_entropy", truth, model, kappa, axis)


def divergence(truth: ArrayLike, model: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """`cross_entropy` less the `entropy` of `truth`."""
    return _reduce("divergence", truth, model, kappa, axis)


def coupled_probabilities(probabilities: ArrayLike, kappa: ArrayLike, axis: int = -1) -> Doubles:
    """Each probability to the power `1 - kappa`, normalised along an axis."""
    values = _doubles(probabilities)
    shape, rows, _, kappas = _as_rows(values, 0, kappa, axis)
    found = _parts.coupled_probabilities(rows, kappas, threads(None)).reshape(*shape, rows.shape[1])
    # Kappa may have added axes in front, so the axis is counted from the end.
    return np.moveaxis(found, -1, axis % values.ndim - values.ndim)


def _doubles(values: ArrayLike) -> Doubles:
    if np.iscomplexobj(values):
        raise TypeError("the coupled algebra takes real numbers")
    return np.require(values, np.float64, ["ALIGNED", "ENSUREARRAY"])


def _elementwise(name: str, x: ArrayLike, y: ArrayLike, kappa: ArrayLike) -> Doubles:
    arrays = [_doubles(x), _doubles(y), _doubles(kappa)]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    first, second, kappas = (np.broadcast_to(array, shape).reshape(-1) for array in arrays)
    return _parts.elementwise(name, first, second, kappas, threads(None)).reshape(shape)[()]


def _reduce(name: str, x: ArrayLike, y: ArrayLike, kappa: ArrayLike, axis: int) -> Doubles:
    shape, first, second, kappas = _as_rows(x, y, kappa, axis)
    return _parts.reduce(name, first, second, kappas, threads(None)).reshape(shape)[()]


def _as_rows(
    x: ArrayLike, y: ArrayLike, kappa: ArrayLike, axis: int
) -> tuple[tuple[int, ...], Doubles, Doubles, Doubles]:
    """The shape of the result, and for each of its values a row of `x`, a row of `y` and a kappa."""
    pair = [np.moveaxis(array, axis, -1) for array in np.broadcast_arrays(_doubles(x), _doubles(y))]
    *outer, width = pair[0].shape
    shape = np.broadcast_shapes(tuple(outer), np.shape(kappa))
    first, second = (np.broadcast_to(it, (*shape, width)).reshape(math.prod(shape), width) for it in pair)
    return shape, first, second, np.broadcast_to(_doubles(kappa), shape).reshape(-1)

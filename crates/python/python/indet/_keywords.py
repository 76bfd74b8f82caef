"""Python's values as the native module takes them."""

import json
import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

EVERY_CORE = 0


def to_json(value: Any) -> str:
    """JSON, also of NumPy's values and of paths."""
    return json.dumps(value, default=_plain, allow_nan=False)


def given(keywords: dict[str, Any]) -> str:
    """JSON of the keywords that are not None. An error names the one at fault."""
    keywords = {name: value for name, value in keywords.items() if value is not None}
    for name, value in keywords.items():
        try:
            to_json(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"`{name}=` cannot be {value!r}") from None
    return to_json(keywords)


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"{value!r} is not a number, a string or a list")


def listed(value: Any) -> list[Any] | None:
    """A list, where a single item stands for a list of one."""
    if value is None:
        return None
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def threads(n_jobs: int | None) -> int:
    """The number of threads. Unset, it follows the limit that joblib gives its workers, if there is one."""
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else EVERY_CORE
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise ValueError(f"`n_jobs=` must be None or a whole number other than 0, but is {n_jobs!r}")
    if n_jobs == -1:
        return EVERY_CORE
    return int(n_jobs) if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + int(n_jobs), 1)

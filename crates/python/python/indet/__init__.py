"""Predictions whose probabilities can be trusted and traced."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from indet._indet import __version__
from indet._messages import DataWarning
from indet._report import Report

if TYPE_CHECKING:
    from indet._classifier import Classifier
    from indet._loading import load
    from indet._regressor import Regressor

__all__ = ["Classifier", "DataWarning", "Regressor", "Report", "__version__", "load"]

_MODULES = {"Classifier": "indet._classifier", "Regressor": "indet._regressor", "load": "indet._loading"}


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes a second, which the command should not wait for.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'indet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

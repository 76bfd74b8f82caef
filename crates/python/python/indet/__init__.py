"""Classifiers whose probabilities can be trusted and traced."""

from indet._indet import __version__

__all__ = ["__version__"]

"""The native functions behind `coupled`, `metrics`, `fusion` and `spark`. Their types are in `_parts.pyi`."""

from indet import _indet


def __getattr__(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(_indet.parts, name)

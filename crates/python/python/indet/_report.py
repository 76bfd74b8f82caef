"""The report, as a page that shows in a notebook."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """One self-contained HTML page on how a model does on some data."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe title="indet report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'

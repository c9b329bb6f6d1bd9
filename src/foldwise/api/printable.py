"""The base class of the JSON results that `Study` returns."""

from typing import Any


class PrintableDict(dict[str, Any]):
    """A dict whose subclasses define `__repr__`. IPython shows that text, and not the items."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

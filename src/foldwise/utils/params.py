"""The type of an estimator's parameters, by name."""

from typing import Any

Params = dict[str, Any]

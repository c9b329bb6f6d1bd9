"""The raw columns that the imputers of a config ask for. No estimator is imported."""

from collections.abc import Iterable

from foldwise.config.components import ComponentConfig
from foldwise.config.raw_columns import RawColumnRequest
from foldwise.pipeline.lookup import get_step_spec


def request_raw_columns(imputers: Iterable[ComponentConfig]) -> RawColumnRequest:
    """Return the union of the raw columns that `imputers` read."""
    requests = [get_step_spec("imputer", imputer).request_raw_columns(imputer) for imputer in imputers]
    return RawColumnRequest(
        names=sorted({*request.names for request in requests}),
        includes_panel=any(request.includes_panel for request in requests),
    )

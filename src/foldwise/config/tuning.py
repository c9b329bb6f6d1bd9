"""The config of the hyperparameter search."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from foldwise.config.base import ConfigSection, Text, TextList
from foldwise.config.components import coerce_value
from foldwise.config.scalars import resolve_boolean_words


class SearchRange(ConfigSection):
    """The range of one hyperparameter in a search. If both bounds are integers, so are the sampled values."""

    low: Annotated[int | float, BeforeValidator(coerce_value)]
    """The minimum."""
    high: Annotated[int | float, BeforeValidator(coerce_value)]
    """The maximum."""
    log: bool = False
    """Search on a logarithmic scale."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError(
                f"low must not exceed high, and must be above 0 with log; got low={self.low}, high={self.high}."
            )
        return self


def _get_dimension_tag(value: object) -> str:
    return "<choices>" if isinstance(value, list) else "<range>"


SearchDimension = Annotated[
    Annotated[SearchRange, Tag("<range>")]
    | Annotated[list[Any], Field(min_length=1), BeforeValidator(resolve_boolean_words), Tag("<choices>")],
    Discriminator(_get_dimension_tag),
]


class TuningConfig(ConfigSection):
    """A search for each model's hyperparameters, inside each training fold."""

    trials: int = Field(20, ge=1, le=10_000)
    """The number of candidates per pipeline and fold, in addition to the configured hyperparameters."""
    folds: int = Field(3, ge=2, le=20)
    """The number of inner folds."""
    models: TextList | None = None
    """The names of the models to tune. The default is all."""
    spaces: dict[Text, dict[str, SearchDimension]] = {}
    """Model name → hyperparameter → a range or a list of choices. It replaces that model's default search space."""

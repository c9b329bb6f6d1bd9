"""The config of the deterministic imputation rules, which the key `fills` lists."""

from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from foldwise.config.base import ConfigSection, Text, TextList

# The key that identifies each type of rule. Union tags are in angle brackets, which keeps them out of error messages.
_RULE_KEYS = ("if", "lookup", "split", "sum", "product")

DecimalCount = Annotated[int, Field(ge=0, le=200)]


class Bounds(ConfigSection):
    """A condition on a numeric value."""

    below: float | None = None
    """An exclusive upper bound."""
    at_most: float | None = None
    """An inclusive upper bound."""
    at_least: float | None = None
    """An inclusive lower bound."""
    above: float | None = None
    """An exclusive lower bound."""


def _get_condition_tag(value: object) -> str:
    return "<bounds>" if isinstance(value, dict | Bounds) else "<values>"


Condition = Annotated[
    Annotated[Bounds, Tag("<bounds>")] | Annotated[TextList, Tag("<values>")],
    Discriminator(_get_condition_tag),
]


class ImplicationRule(ConfigSection):
    """An imputation rule for values that follow from a condition."""

    when: dict[Text, Condition] = Field(alias="if", min_length=1)
    """Column → a value, a list of values, or bounds. All conditions must be true."""
    then: dict[Text, Text]
    """Column → its value where the condition is true."""
    otherwise: dict[Text, Text] = Field({}, alias="else")
    """Column → its value where the condition is known to be false."""

    @property
    def column_names(self) -> list[str]:
        """The columns that the rule reads or imputes."""
        return [*self.when, *self.then, *self.otherwise]


class LookupRule(ConfigSection):
    """An imputation rule for a column that a key determines. The mapping is learned from the training table."""

    lookup: Text
    """The column to impute."""
    by: TextList = Field(min_length=1)
    """The key column or columns. A key that occurs with two different values imputes nothing."""
    embed: bool = False
    """Learn and store every key. By default the rule omits the keys that may identify an entity."""

    @property
    def column_names(self) -> list[str]:
        """The columns that the rule reads or imputes."""
        return [self.lookup, *self.by]


class SplitRule(ConfigSection):
    """An imputation rule for columns whose values are the parts of one text column."""

    split: Text
    """The column to split."""
    into: TextList = Field(min_length=2)
    """The columns that are imputed from its parts."""
    separator: str = Field(",", min_length=1)
    """The separator between the parts."""

    @property
    def column_names(self) -> list[str]:
        """The columns that the rule reads or imputes."""
        return [self.split, *self.into]


class SumRule(ConfigSection):
    """An imputation rule that solves a sum for its only missing term."""

    sum: Text
    """The column with the total."""
    plus: TextList = Field(min_length=1)
    """The columns that are added."""
    minus: TextList = []
    """The columns that are subtracted."""
    solve: TextList = []
    """The terms to impute. The default is all."""
    decimals: dict[Text, DecimalCount] = {}
    """Term → the number of decimals to which its solutions are rounded; 0 for an integer."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        _check_term_names(self)
        return self

    @property
    def column_names(self) -> list[str]:
        """The columns that the rule reads or imputes."""
        return [self.sum, *self.plus, *self.minus]


class ProductRule(ConfigSection):
    """An imputation rule that solves a product for its only missing term."""

    product: Text
    """The column with the product."""
    of: TextList = Field(min_length=2)
    """The columns with the factors."""
    solve: TextList = []
    """The terms to impute. The default is all."""
    decimals: dict[Text, DecimalCount] = {}
    """Term → the number of decimals to which its solutions are rounded; 0 for an integer."""

    @model_validator(mode="after")
    def _check_terms(self) -> Self:
        _check_term_names(self)
        return self

    @property
    def column_names(self) -> list[str]:
        """The columns that the rule reads or imputes."""
        return [self.product, *self.of]


def _check_term_names(rule: SumRule | ProductRule) -> None:
    for name in (*rule.solve, *rule.decimals):
        if name not in rule.column_names:
            raise ValueError(f"`solve` or `decimals` names {name!r}, which is not among the terms {rule.column_names}.")


def _get_rule_tag(value: object) -> str | None:
    if isinstance(value, ConfigSection):
        value = value.model_dump()
    if isinstance(value, dict):
        for key in _RULE_KEYS:
            if key in value:
                return f"<{key}>"
    return None


ImputationRule = Annotated[
    Annotated[ImplicationRule, Tag("<if>")]
    | Annotated[LookupRule, Tag("<lookup>")]
    | Annotated[SplitRule, Tag("<split>")]
    | Annotated[SumRule, Tag("<sum>")]
    | Annotated[ProductRule, Tag("<product>")],
    Discriminator(
        _get_rule_tag,
        custom_error_type="imputation_rule",
        custom_error_message="an imputation rule needs one of the keys if, lookup, split, sum or product.",
    ),
]

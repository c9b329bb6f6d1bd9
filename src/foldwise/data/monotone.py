"""What the config's `monotone` means for the imputation rules and the derived features.

A constrained column must reach the models only through features whose direction is known. A *sign* is 1 for a column
that raises the prediction as it rises, -1 for one that lowers it, and 0 for one that depends on no constrained column.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.imputation_rules import ImplicationRule, ImputationRule, LookupRule, SplitRule
from foldwise.config.tables import FeatureConfig
from foldwise.data.derived_features import OperandFloors, get_column_terms, parse_constant
from foldwise.data.imputation_rules import parse_config_values
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.flags import fit_flag
from foldwise.errors import InputError
from foldwise.utils.formatting import format_suggestion, format_values

SIGNS = frozendict(increasing=1, decreasing=-1)
ORDERED_TYPES = ("number", "time", "ordered", "boolean")
MAX_CLASS_COUNT = 2


@dataclass(frozen=True)
class ConstraintPlan:
    """How the columns depend on the constrained ones. Without `monotone` it is empty.

    Attributes
    ----------
    directions : dict of str to {"increasing", "decreasing"}
        The config's `monotone`, with the aggregates of a side table's column in place of that column.
    signs : dict of str to int
        The sign of each constrained column, and of each derived feature that is monotone in those.
    operand_floors : dict of str to dict of str to float
        By product or ratio, the lower bounds of its terms, which make it monotone outside the training range too.
    unsigned_names : list of str
        The derived features that depend on a constrained column in no fixed direction. No model may use them.
    """

    directions: dict[str, Literal["increasing", "decreasing"]] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)
    operand_floors: OperandFloors = field(default_factory=dict)
    unsigned_names: list[str] = field(default_factory=list)

    def check_independent(self, names: Iterable[str], role: str) -> None:
        """Raise an InputError if one of the columns `names`, which have `role`, changes with a constrained column."""
        for name in names:
            if name in self.signs or name in self.unsigned_names:
                raise InputError(f"config: monotone: {name!r} cannot be constrained, because it is also {role}.")


def restrict_rules(rules: Sequence[ImputationRule], constrained_names: Collection[str]) -> list[ImputationRule]:
    """Return the parts of `rules` that impute no column from a constrained one."""
    restricted_rules = [_restrict_rule(rule, set(constrained_names)) for rule in rules]
    return [rule for rule in restricted_rules if rule is not None]


def describe_restricted_rules(config: DataConfig) -> list[str]:
    """Return a note if `monotone` disables an imputation rule, or a part of one."""
    constrained_names = set(config.monotone)
    rule_numbers = [
        str(number) for number, rule in enumerate(config.fills, 1) if _restrict_rule(rule, constrained_names) != rule
    ]
    if not rule_numbers or not config.certain_fills:
        return []
    return [f"Rule(s) {', '.join(rule_numbers)} of `fills` impute no value from a column that `monotone` constrains."]


def _restrict_rule(rule: ImputationRule, constrained_names: set[str]) -> ImputationRule | None:
    match rule:
        case ImplicationRule():
            return rule if constrained_names.isdisjoint(rule.when) else None
        case LookupRule():
            return rule if constrained_names.isdisjoint(rule.by) else None
        case SplitRule():
            return None if rule.split in constrained_names else rule
        case _:
            constrained_terms = constrained_names.intersection(rule.column_names)
            output_names = rule.solve or rule.column_names
            solvable_names = [name for name in output_names if constrained_terms <= {name}]
            if solvable_names == output_names:
                return rule
            return rule.model_copy(update={"solve": solvable_names}) if solvable_names else None


def plan_constraints(
    config: DataConfig, frame: pd.DataFrame, columns: Mapping[str, ColumnSchema], classes: Sequence[str]
) -> ConstraintPlan:
    """Validate the config's `monotone`, and derive the signs of the derived features.

    Parameters
    ----------
    config : DataConfig
        The data config.
    frame : DataFrame
        The development rows, with the derived features.
    columns : mapping of str to ColumnSchema
        The columns of `frame`.
    classes : sequence of str
        The class labels; empty for regression.

    Raises
    ------
    InputError
        If there are more than two classes, if a column is unknown or has no order, or if the direction of a derived
        feature cannot hold together with those of its terms.
    """
    if len(classes) > MAX_CLASS_COUNT:
        raise InputError(
            f"config: monotone needs two classes or a numeric target, but {config.target!r} has {len(classes)} "
            f"classes: {format_values(classes)}. Use a target that says whether a row is of the class of interest."
        )
    for name in config.monotone:
        _check_constrained_column(name, frame, columns)

    signs: dict[str, int | None] = {name: SIGNS[direction] for name, direction in config.monotone.items()}
    operand_floors = {}
    for feature in config.features:
        if all(signs.get(term, 0) == 0 for term in feature.of):
            continue
        sign, floors = _derive_sign(feature, signs, frame, columns)
        if signs.setdefault(feature.name, sign) != sign:
            raise InputError(
                f"config: monotone: {feature.name!r} cannot be {config.monotone[feature.name]}, because it does not "
                f"follow from the directions of its terms {format_values(feature.of)}. Constrain either it or them."
            )
        if sign and floors:
            operand_floors[feature.name] = floors
    return ConstraintPlan(
        directions=dict(config.monotone),
        signs={name: sign for name, sign in signs.items() if sign},
        operand_floors=operand_floors,
        unsigned_names=[name for name, sign in signs.items() if sign is None],
    )


def _check_constrained_column(name: str, frame: pd.DataFrame, columns: Mapping[str, ColumnSchema]) -> None:
    location = f"config: monotone: {name!r}"
    if name not in columns:
        raise InputError(f"{location} is not an input column. {format_suggestion(name, columns)}")
    column_type = columns[name].type
    if column_type == "date":
        raise InputError(f"{location} is a date. Constrain a `difference` in `features` that counts the days instead.")
    if column_type not in ORDERED_TYPES:
        raise InputError(
            f"{location} is of type {column_type}, whose values have no order. If they have one, set "
            f"`columns: {{{name}: {{type: ordered, levels: [...]}}}}`, or `type: boolean` for yes or no."
        )
    if fit_flag(name, frame[name]) and not (
        column_type == "boolean" and frame[name].eq(columns[name].categories["yes"]).any()
    ):
        raise InputError(f"{location} has only one value besides missing ones, so it has no direction.")


def _derive_sign(
    feature: FeatureConfig, signs: Mapping[str, int | None], frame: pd.DataFrame, columns: Mapping[str, ColumnSchema]
) -> tuple[int | None, dict[str, float]]:
    """Return the sign of a feature that has a dependent term, or None if it has none, and the floors of its terms."""
    term_signs = [signs.get(term, 0) for term in feature.of]
    floors: dict[str, float] | None = {}
    if feature.method == "count":
        slopes = [_get_count_slope(columns[term], feature.equals) for term in feature.of]
    else:
        is_inverse = feature.method in ("difference", "ratio")
        slopes = [-1 if is_inverse and index else 1 for index in range(len(feature.of))]
    if feature.method in ("product", "ratio"):
        constants = [parse_constant(term) for term in feature.of if term not in columns]
        constant_sign = math.prod(-1 if constant and constant < 0 else 1 for constant in constants)
        slopes = [slope and slope * constant_sign for slope in slopes]
        floors = _find_floors(feature, term_signs, frame, columns)

    effects = {sign and slope and sign * slope for sign, slope in zip(term_signs, slopes, strict=True)} - {0}
    # A flag only says whether the feature equals one value.
    if floors is None or len(effects) > 1 or fit_flag(feature.name, frame[feature.name]):
        return None, {}
    return effects.pop(), floors


def _get_count_slope(column: ColumnSchema, counted_text: str) -> int | None:
    """Return whether a higher value of `column` raises or lowers a count of `counted_text`; None if it may do both."""
    if column.type != "boolean":
        return None
    [counted_value] = parse_config_values(column, [counted_text])
    return 1 if counted_value == column.categories["yes"] else -1


def _find_floors(
    feature: FeatureConfig, term_signs: Sequence[int | None], frame: pd.DataFrame, columns: Mapping[str, ColumnSchema]
) -> dict[str, float] | None:
    """Return the lower bounds under which a product or ratio is monotone, or None if training values are below them.

    A term must not be negative if another term is dependent. A dependent divisor must also stay above zero.
    """
    dependent_indices = {index for index, sign in enumerate(term_signs) if sign != 0}
    column_terms = get_column_terms(feature, columns)
    floors: dict[str, float] = {}
    for index, term in enumerate(feature.of):
        is_dependent_divisor = feature.method == "ratio" and index > 0 and index in dependent_indices
        if term not in column_terms or not (is_dependent_divisor or dependent_indices - {index}):
            continue
        values = frame[term]
        if (values < 0).any() or not (values > 0).any():
            return None
        floors[term] = float(values[values > 0].min()) if is_dependent_divisor else floors.get(term, 0.0)
    return floors

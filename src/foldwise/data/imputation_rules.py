"""The deterministic imputation rules of the config's `fills`, compiled against the column schemas."""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from foldwise.config.imputation_rules import (
    Bounds,
    ImplicationRule,
    ImputationRule,
    LookupRule,
    ProductRule,
    SplitRule,
    SumRule,
)
from foldwise.config.tables import SideTableConfig
from foldwise.data.anonymity import MIN_ENTITY_COUNT, MIN_HIGH_CARDINALITY_ROW_COUNT, names_entities
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT, ColumnSchema
from foldwise.errors import InputError
from foldwise.utils.frames import find_matches, get_column_array

BOUND_OPERATORS = frozendict(below=operator.lt, at_most=operator.le, at_least=operator.ge, above=operator.gt)
# Solutions of an identity are rounded to this many decimals, which removes floating-point error.
SOLUTION_DECIMALS = 9

# A column name, and the value that a rule implies for each row; missing where it implies none.
ImpliedValues = tuple[str, np.ndarray]


class CompiledRule(Protocol):
    """A rule that derives the values of some columns from other columns of the same row."""

    @property
    def title(self) -> str:
        """A short description for messages and the report."""

    @property
    def output_names(self) -> Sequence[str]:
        """The columns that the rule can impute."""

    def infer_values(self, frame: pd.DataFrame, names: Sequence[str]) -> Iterator[ImpliedValues]:
        """Yield the implied values of the output columns in `names`."""


def parse_config_values(column: ColumnSchema, texts: Sequence[str]) -> np.ndarray:
    """Parse values that the config gives for `column`, and raise an error for an invalid one."""
    values = column.parse_literals(texts)
    if column.type in ("boolean", "ordered"):
        is_invalid = np.isin(values, list(column.categories.values()), invert=True)
    else:
        is_invalid = pd.isna(values)
    if is_invalid.any():
        invalid_text = texts[int(is_invalid.argmax())]
        raise InputError(f"config: {invalid_text!r} is not a valid value for {column.name!r}, of type {column.type}.")
    return values


def check_numeric_operands(columns: Mapping[str, ColumnSchema], names: Sequence[str]) -> None:
    """Raise an error unless all the named columns are numbers, dates or times."""
    for name in names:
        if not columns[name].is_numeric:
            raise InputError(
                f"config: an entry of `fills` or `features` needs a numeric column, but {name!r} is of type "
                f"{columns[name].type}."
            )


def find_key_indices(keys: pd.Index, frame: pd.DataFrame, key_names: Sequence[str]) -> np.ndarray:
    """Return the index in `keys` of each row's key, or -1 if the key is absent or has a missing value."""
    is_composite = len(key_names) > 1
    row_keys = pd.MultiIndex.from_frame(frame[list(key_names)]) if is_composite else pd.Index(frame[key_names[0]])
    has_missing_key = np.any([pd.isna(get_column_array(frame, name)) for name in key_names], axis=0)
    return np.where(has_missing_key, -1, keys.get_indexer(row_keys))


@dataclass(frozen=True)
class _Condition:
    """A comparison of a column with a bound, or, without `compare`, a test for membership in a set of values."""

    column_name: str
    operand: float | np.ndarray
    compare: Callable[[Any, Any], Any] | None = None

    def evaluate_rows(self, frame: pd.DataFrame) -> np.ndarray:
        values = get_column_array(frame, self.column_name)
        return np.asarray(
            self.compare(values, self.operand) if self.compare else find_matches(values, np.ravel(self.operand))
        )


def _compile_conditions(column: ColumnSchema, condition: Bounds | Sequence[str]) -> list[_Condition]:
    if not isinstance(condition, Bounds):
        return [_Condition(column.name, parse_config_values(column, condition))]
    check_numeric_operands({column.name: column}, [column.name])
    bounds = condition.model_dump(exclude_none=True)
    return [_Condition(column.name, bound, compare=BOUND_OPERATORS[key]) for key, bound in bounds.items()]


class CompiledImplication:
    """Constant values for the rows where a condition holds, and for those where it is known to fail."""

    def __init__(self, rule: ImplicationRule, columns: Mapping[str, ColumnSchema]) -> None:
        self.title = f"if {', '.join(rule.when)}"
        self.conditions = [*_compile_conditions(columns[name], condition) for name, condition in rule.when.items()]
        self.then_values = {name: parse_config_values(columns[name], [text]) for name, text in rule.then.items()}
        self.else_values = {name: parse_config_values(columns[name], [text]) for name, text in rule.otherwise.items()}
        self.output_names = list(self.then_values | self.else_values)

    def infer_values(self, frame: pd.DataFrame, names: Sequence[str]) -> Iterator[ImpliedValues]:
        """Yield the implied values of the output columns in `names`."""
        is_true = np.ones(len(frame), dtype=bool)
        is_false = np.zeros(len(frame), dtype=bool)
        for condition in self.conditions:
            is_met = condition.evaluate_rows(frame)
            is_true &= is_met
            is_false |= ~is_met & pd.notna(get_column_array(frame, condition.column_name))
        for name in names:
            else_values = np.where(is_false, self.else_values.get(name, np.nan), np.nan)
            yield name, np.where(is_true, self.then_values.get(name, np.nan), else_values)


@dataclass(frozen=True)
class CompiledLookup:
    """Columns that a key determines, taken from a side table or learned from the training rows.

    Attributes
    ----------
    title : str
        A short description.
    config : SideTableConfig or LookupRule
        The side table or the rule.
    key_names : list of str
        The key columns.
    table : DataFrame
        The output columns, indexed by key.
    conflict_count : int
        The number of training rows that differ from the most frequent value of their key. Keys with such rows are
        not in `table`.
    omitted_key_count : int
        The number of keys that are not in `table` because they may identify an entity, or are not needed.
    """

    title: str
    config: SideTableConfig | LookupRule
    key_names: list[str]
    table: pd.DataFrame
    conflict_count: int = 0
    omitted_key_count: int = 0

    @classmethod
    def from_training_rows(cls, rule: LookupRule, frame: pd.DataFrame, group_column: str | None) -> Self:
        """Learn the mapping from the rows in which both the key and the value are observed.

        Unless `rule.embed` is true, the keys that may identify an entity are omitted, since a model stores the mapping.
        """
        count_column = 0  # Not a string, so that it cannot collide with a column name.
        pair_counts = frame.groupby([*rule.by, rule.lookup], observed=True).size()
        pairs = pair_counts.reset_index(rule.lookup, name=count_column)
        has_ambiguous_key = pairs.index.duplicated(keep=False)
        ambiguous_counts = pairs.loc[has_ambiguous_key, count_column]
        majority_counts = ambiguous_counts.groupby(level=rule.by, observed=True).max()
        lookup = cls(
            title=f"by {', '.join(rule.by)}",
            config=rule,
            key_names=rule.by,
            table=pairs.loc[~has_ambiguous_key, [rule.lookup]],
            conflict_count=int(ambiguous_counts.sum() - majority_counts.sum()),
        )
        row_counts = pairs.loc[~has_ambiguous_key, count_column].to_numpy()
        min_row_count = MIN_ENTITY_COUNT if len(row_counts) <= MAX_CATEGORY_COUNT else MIN_HIGH_CARDINALITY_ROW_COUNT
        is_shared = (row_counts >= min_row_count) & (not names_entities(rule.by, group_column))
        return lookup.select_rows(is_shared | rule.embed)

    @property
    def output_names(self) -> list[str]:
        """The columns that the rule can impute."""
        return list(self.table)

    def select_outputs(self, names: Collection[str]) -> Self:
        """Return a copy with only those output columns that are in `names`."""
        return replace(self, table=self.table.filter(list(names)))

    def select_rows(self, mask: np.ndarray) -> Self:
        """Return a copy with only the rows in `mask`. No dtype or index level of it has a value of another row."""
        table = self.table[mask]
        keys = pd.DataFrame(
            {name: table.index.get_level_values(level).to_numpy() for level, name in enumerate(self.key_names)}
        )
        index = pd.MultiIndex.from_frame(keys) if len(self.key_names) > 1 else pd.Index(keys[self.key_names[0]])
        table = pd.DataFrame({name: values.to_numpy() for name, values in table.items()}, index=index)
        return replace(self, table=table, omitted_key_count=self.omitted_key_count + int((~mask).sum()))

    def infer_values(self, frame: pd.DataFrame, names: Sequence[str]) -> Iterator[ImpliedValues]:
        """Yield the implied values of the output columns in `names`."""
        key_indices = find_key_indices(self.table.index, frame, self.key_names)
        for name in names:
            # The index -1 selects the appended NaN.
            yield name, np.append(self.table[name].to_numpy(), np.nan)[key_indices]


class CompiledSplit:
    """Columns whose values are the parts of one text column."""

    def __init__(self, rule: SplitRule, columns: Mapping[str, ColumnSchema]) -> None:
        if columns[rule.split].is_numeric:
            raise InputError(f"config: {rule.split!r} cannot be split: it is of type {columns[rule.split].type}.")
        self.rule = rule
        self.title = f"split {rule.split}"
        self.output_names = rule.into
        self.output_columns = [columns[name] for name in rule.into]

    def infer_values(self, frame: pd.DataFrame, names: Sequence[str]) -> Iterator[ImpliedValues]:
        """Yield the implied values of the output columns in `names`.

        A text with the wrong number of parts implies none.
        """
        categorical: pd.Categorical = get_column_array(frame, self.rule.split)
        # The code -1 of a missing value selects the appended empty text.
        part_lists = [text.split(self.rule.separator) for text in [*categorical.categories.tolist(), ""]]
        for index, column in enumerate(self.output_columns):
            if column.name not in names:
                continue
            texts = [parts[index].strip() if len(parts) == len(self.output_columns) else "" for parts in part_lists]
            yield column.name, column.parse_literals(texts)[categorical.codes]


class CompiledIdentity:
    """A sum or a product, solved for each of its terms in turn."""

    def __init__(self, rule: SumRule | ProductRule, columns: Mapping[str, ColumnSchema]) -> None:
        check_numeric_operands(columns, rule.column_names)
        self.rule = rule
        self.title = f"sum {rule.sum}" if isinstance(rule, SumRule) else f"product {rule.product}"
        self.output_names = [name for name in rule.column_names if not rule.solve or name in rule.solve]

    def infer_values(self, frame: pd.DataFrame, names: Sequence[str]) -> Iterator[ImpliedValues]:
        """Yield the implied values of the output columns in `names`."""
        terms = np.array([get_column_array(frame, name) for name in self.rule.column_names], float).T
        for index, name in enumerate(self.rule.column_names):
            if name not in names:
                continue
            other_terms = np.delete(terms, index, axis=1)
            if isinstance(self.rule, SumRule):
                signs = np.array([-1, *(1 for _ in self.rule.plus), *(-1 for _ in self.rule.minus)])
                solution = solve_sum(signs, other_terms, index)
            else:
                solution = solve_product(other_terms, index)
            # Adding zero converts -0.0 to 0.0.
            yield name, solution.round(self.rule.decimals.get(name, SOLUTION_DECIMALS)) + 0.0


def get_rounding_tolerance(decimal_count: int, term_count: int) -> float:
    """Return the error of a solution if each of `term_count` terms was rounded to `decimal_count` decimals.

    An integer must be exact. The margin of a tenth of the last decimal covers floating-point error.
    """
    return (max(1, (term_count - 1) // 2) + 0.1) * 10.0**-decimal_count if decimal_count else 0.0


def solve_sum(signs: np.ndarray, other_terms: np.ndarray, index: int) -> np.ndarray:
    """Solve `signs @ terms == 0` for term `index`. `other_terms` has shape (n_rows, n_terms - 1)."""
    return np.asarray(-signs[index] * (other_terms * np.delete(signs, index)).sum(axis=1))


def solve_product(other_terms: np.ndarray, index: int) -> np.ndarray:
    """Solve for term `index`, where term 0 is the product. `other_terms` has shape (n_rows, n_terms - 1)."""
    if index == 0:
        # One zero factor determines the product, even if other factors are missing.
        return np.where((other_terms == 0).any(axis=1), 0, other_terms.prod(axis=1))
    product = other_terms[:, 0]
    divisor = other_terms[:, 1:].prod(axis=1)
    return np.asarray(product / np.where(divisor == 0, np.nan, divisor))


def compile_rule(
    rule: ImputationRule, columns: Mapping[str, ColumnSchema], frame: pd.DataFrame, group_column: str | None = None
) -> CompiledRule:
    """Validate a rule against the column schemas and compile it.

    A lookup is learned from `frame`. `group_column` is the config's, whose values are not learned as keys.
    """
    match rule:
        case ImplicationRule():
            return CompiledImplication(rule, columns)
        case LookupRule():
            return CompiledLookup.from_training_rows(rule, frame, group_column)
        case SplitRule():
            return CompiledSplit(rule, columns)
        case _:
            return CompiledIdentity(rule, columns)

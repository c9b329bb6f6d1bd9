"""Discovery of deterministic imputation rules, and their application to a matrix."""

import copy
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from foldwise.config.imputation_rules import ImplicationRule, LookupRule, ProductRule, SumRule
from foldwise.data.anonymity import MIN_ENTITY_COUNT, names_entities
from foldwise.data.imputation import apply_rules
from foldwise.data.imputation_rules import (
    CompiledIdentity,
    CompiledImplication,
    CompiledLookup,
    CompiledRule,
    find_key_indices,
)
from foldwise.data.schema.columns import ColumnSchema
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.rules.dependencies import Dependency, find_dependencies
from foldwise.imputation.rules.entries import Entry, EntryWriter
from foldwise.imputation.rules.identities import find_identities
from foldwise.imputation.rules.implications import find_implications
from foldwise.imputation.rules.pruning import prune_dependencies, prune_implications
from foldwise.imputation.rules.screening import Candidate
from foldwise.imputation.rules.table import MIN_OBSERVED_COUNT, EncodedTable, encode_entities


@dataclass(frozen=True)
class DiscoveredRules:
    """The rules that `discover_rules` found. The default instance has none.

    Attributes
    ----------
    entries : sequence of dict
        The rules as entries of the config's `fills`.
    compiled_rules : sequence of CompiledRule
        The same rules, compiled for the values of the matrix and the feature names x0, x1, ...
    feature_indices : sequence of int
        The features that the rules read or impute.
    """

    entries: Sequence[Entry] = ()
    compiled_rules: Sequence[CompiledRule] = ()
    feature_indices: Sequence[int] = ()

    def apply(self, matrix: np.ndarray, matrix_indices: np.ndarray | None = None) -> np.ndarray:
        """Return a copy of `matrix` with the missing values imputed that the rules determine, row by row.

        If `matrix` has only some features, `matrix_indices` lists them, sorted. They must include `feature_indices`.
        """
        result = np.array(matrix, dtype=float)
        if self.compiled_rules:
            column_indices = np.asarray(self.feature_indices)
            if matrix_indices is not None:
                column_indices = np.searchsorted(matrix_indices, column_indices)
            values = result[:, column_indices]
            frame = _create_frame(values, self.feature_indices)
            apply_rules(frame, self.compiled_rules)
            result[:, column_indices] = np.where(np.isnan(values), frame.to_numpy(), values)
        return result

    def to_config(self, feature_indices: Collection[int] | None = None) -> list[Entry]:
        """Return the rules as entries of the config's `fills`, in the order of their application.

        With `feature_indices`, only the rules that can impute one of those features are returned.
        """
        names = {f"x{index}" for index in (self.feature_indices if feature_indices is None else feature_indices)}
        rules = zip(self.entries, self.compiled_rules, strict=True)
        return [copy.deepcopy(entry) for entry, rule in rules if not names.isdisjoint(rule.output_names)]


class _MatrixColumn(ColumnSchema):
    """A column of the matrix. Its literals are printed floats, which need no slow detection of a number format."""

    @override
    def parse_literals(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(texts, dtype=float)


def discover_rules(
    matrix: np.ndarray,
    schema: FeatureSchema,
    *,
    entities: np.ndarray | None = None,
    embed: bool = False,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
) -> DiscoveredRules:
    """Find the implications, thresholds, sums, products and lookups that have no exception in `matrix`.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The rows, with NaN for a missing value.
    schema : FeatureSchema
        The description of the columns.
    entities : ndarray of shape (n_samples,), optional
        An integer code for the entity of each row; negative if unknown. Repeated rows of an entity add no support.
    embed : bool, default=False
        Whether lookups store the keys that may identify an entity.
    random_state : int, Generator or RandomState, optional
        The seed that selects the rows on which candidates are screened.

    Returns
    -------
    DiscoveredRules
        The significant rules, without redundant ones.
    """
    if len(matrix) < MIN_OBSERVED_COUNT:
        return DiscoveredRules()
    entities = encode_entities(entities)
    table = EncodedTable.from_matrix(matrix, schema, entities, np.random.default_rng(random_state))
    if table.column_count < 2:
        return DiscoveredRules()
    writer = EntryWriter(table, schema)
    matrix_writer = EntryWriter(table, FeatureSchema.from_feature_count(matrix.shape[1]))

    implications = find_implications(table)
    identities = find_identities(table)
    explained: set[Candidate] = {((item.condition.column,), item.target) for item in implications if item.is_total}
    explained |= {
        (tuple(sorted(set(identity.columns) - {target})), target)
        for identity in identities
        for target in identity.solved_columns
    }
    dependencies = [
        dependency
        for dependency in find_dependencies(table, explained, embed=embed)
        if embed or not _has_entity_key(dependency, table, schema)
    ]
    implications = prune_implications(table, implications, dependencies)

    entries = [*writer.write_implications(implications), *map(writer.write_identity, identities)]
    columns = {f"x{index}": _MatrixColumn(f"x{index}", "number") for index in table.feature_indices}
    compiled_rules: list[CompiledRule] = [
        CompiledImplication(ImplicationRule.model_validate(entry), columns)
        for entry in matrix_writer.write_implications(implications)
    ]
    for identity in identities:
        rule_class = ProductRule if identity.is_product else SumRule
        compiled_rules.append(CompiledIdentity(rule_class(**matrix_writer.write_identity(identity)), columns))
    used_columns = {*(item.condition.column, item.target) for item in implications}
    used_columns |= {*identity.columns for identity in identities}

    for dependency in prune_dependencies(dependencies):
        lookup_columns = [*dependency.keys, dependency.target]
        lookup_indices = [table.feature_indices[column] for column in lookup_columns]
        frame = _create_frame(matrix[:, lookup_indices], lookup_indices)
        rule = LookupRule.model_validate(matrix_writer.write_dependency(dependency, embed=embed))
        lookup = _learn_lookup(rule, frame, entities)
        if len(lookup.table):
            entries.append(writer.write_dependency(dependency, embed=embed))
            compiled_rules.append(lookup)
            used_columns.update(lookup_columns)
    return DiscoveredRules(entries, compiled_rules, [table.feature_indices[column] for column in sorted(used_columns)])


def _has_entity_key(dependency: Dependency, table: EncodedTable, schema: FeatureSchema) -> bool:
    key_names = [str(schema.features[table.feature_indices[key]].name) for key in dependency.keys]
    return names_entities(key_names, entity_column=None)


def _learn_lookup(rule: LookupRule, frame: pd.DataFrame, entities: np.ndarray | None) -> CompiledLookup:
    """Learn the mapping as the config does. Unless `rule.embed` is true, also omit the keys of few `entities`."""
    lookup = CompiledLookup.from_training_rows(rule, frame, group_column=None)
    if rule.embed or entities is None or lookup.table.empty:
        return lookup
    key_indices = find_key_indices(lookup.table.index, frame, lookup.key_names)
    is_counted = (key_indices >= 0) & frame[rule.lookup].notna().to_numpy()
    entity_counts = pd.Series(entities[is_counted]).groupby(key_indices[is_counted]).nunique()
    return lookup.select_rows(entity_counts.to_numpy() >= MIN_ENTITY_COUNT)


def _create_frame(values: np.ndarray, feature_indices: Sequence[int]) -> pd.DataFrame:
    """Return `values`, whose columns are the given features, under the names x0, x1, ..., with NaN for infinity."""
    names = [f"x{index}" for index in feature_indices]
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), columns=names, dtype=float)

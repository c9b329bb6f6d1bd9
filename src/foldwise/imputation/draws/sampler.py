"""Proper multiple imputations of a matrix."""

import itertools
from collections.abc import Iterator

import numpy as np

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.draws.chain import run_chain
from foldwise.imputation.draws.consistency import RuleEnforcer
from foldwise.imputation.panel import PanelIndex
from foldwise.imputation.rules.discovery import discover_rules


def draw_imputations(
    matrix: np.ndarray,
    schema: FeatureSchema,
    count: int,
    *,
    panel: PanelIndex | None = None,
    random_state: int | None = None,
) -> Iterator[np.ndarray]:
    """Yield `count` completions of `matrix`, which vary as much as the missing values are uncertain.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The table, with NaN for a missing value.
    schema : FeatureSchema
        The description of the columns.
    count : int
        The number of draws.
    panel : PanelIndex, optional
        The group and time of each row, if rows are dependent.
    random_state : int, optional
        The seed.

    Yields
    ------
    ndarray of shape (n_samples, n_features)
        A new array with the observed values of `matrix`. A feature without any finite value remains missing.
    """
    rng = np.random.default_rng(random_state).spawn(1)[0]
    groups = None if panel is None else panel.groups
    times = None if panel is None else panel.times
    rules = discover_rules(matrix, schema, entities=groups, embed=True, random_state=rng)
    matrix = rules.apply(matrix)
    drawn_mask = np.isnan(matrix) & np.isfinite(matrix).any(axis=0)
    enforcer = RuleEnforcer(rules, matrix, drawn_mask)
    for values in itertools.islice(run_chain(matrix, schema, groups, times, rng), count):
        yield enforcer.enforce_rules(np.where(drawn_mask, values, matrix), rng)

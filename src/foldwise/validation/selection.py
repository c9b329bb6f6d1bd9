"""Selection of the validation scheme that resembles the model's use."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.config.data import DataConfig
from foldwise.data.grouping import AlternativeGrouping, Grouping, ValidationPlan, merge_partitions
from foldwise.data.scheme import Scheme
from foldwise.utils.formatting import join_words
from foldwise.validation.groups import GroupStructure
from foldwise.validation.structures import Structures
from foldwise.validation.time_order import TimeOrder

NO_STRUCTURE_REASON = "The folds are random, since no groups and no time order were found that change the score."
# Groups of several structures are linked only while the largest has at most this fraction of the rows.
MAX_MERGED_GROUP_FRACTION = 0.3
# Time-ordered folds separate groups only if that leaves this fraction of the training rows at each of these quantiles.
MIN_REMAINING_FRACTION = 0.25
CHECKED_QUANTILES = np.linspace(0, 1, 7)


class _Decision(NamedTuple):
    """The fraction of a structure that the folds leave seen: 0 for none, 1 for all. `cause` follows "since"."""

    seen_fraction: float
    cause: str


@dataclass
class _GroupChoice:
    structure: GroupStructure
    decision: _Decision

    @property
    def is_separated(self) -> bool:
        return self.decision.seen_fraction < 1

    @property
    def codes(self) -> np.ndarray:
        return self.structure.ungroup_rows(self.decision.seen_fraction)

    @property
    def scope(self) -> str:
        if 0 < self.decision.seen_fraction < 1:
            return f"{self.structure.seen_scope} in {self.decision.seen_fraction:.0%} of cases"
        return self.structure.unseen_scope if self.is_separated else self.structure.seen_scope

    def describe_decision(self) -> str:
        action = "stay together in every split" if self.is_separated else "may be in different folds"
        if 0 < self.decision.seen_fraction < 1:
            action = f"stay together in {1 - self.decision.seen_fraction:.0%} of the groups"
        members = self.structure.members
        return f"{members[0].upper()}{members[1:]} {action}, since {self.decision.cause}."


def select_plan(structures: Structures, config: DataConfig) -> ValidationPlan:
    """Decide which of `structures` the folds respect: by the config, the rows to predict, or else their kind."""
    choices = [_GroupChoice(structure, _decide_groups(structure, config)) for structure in structures.groups]
    order = structures.time_order
    if not choices and order is None:
        return ValidationPlan(reason=NO_STRUCTURE_REASON)

    warnings = _ungroup_crossed_structures(choices)
    time_decision = None
    if order is not None:
        time_decision = _decide_time(order, config)
        if time_decision.seen_fraction == 0:
            time_decision, conflict_warnings = _resolve_conflicts(choices, structures, time_decision, config)
            warnings += conflict_warnings

    uses_time = time_decision is not None and time_decision.seen_fraction == 0
    grouping = _create_grouping([choice for choice in choices if choice.is_separated], order if uses_time else None)
    sentences = [choice.describe_decision() for choice in choices]
    scopes = [choice.scope for choice in choices]
    if order is not None and time_decision is not None:
        action = "are ordered" if uses_time else "are not ordered"
        sentences.insert(0, f"The folds {action} by {order.column!r}, since {time_decision.cause}.")
        scopes.insert(0, _get_time_scope(order, is_later=uses_time))
    return ValidationPlan(
        grouping=copy.replace(grouping, is_inferred=not (config.group_column or config.time_by)),
        reason=" ".join(sentences),
        scope=_format_scope(scopes),
        alternatives=_list_alternatives(grouping.scheme, choices, order, uses_time=uses_time),
        warnings=warnings,
    )


def _decide_groups(structure: GroupStructure, config: DataConfig) -> _Decision:
    if isinstance(config.group_by, bool):
        return _Decision(int(not config.group_by), f"`group_by` is {str(config.group_by).lower()}")
    if config.group_by and structure.column == config.group_by:
        return _Decision(0, "`group_by` names that column")
    if structure.seen_fraction is not None:
        scope = structure.seen_scope if structure.seen_fraction else structure.unseen_scope
        quantifier = "some of " if 0 < structure.seen_fraction < 1 else ""
        return _Decision(structure.seen_fraction, f"{quantifier}{_get_new_rows_title(config)} {scope}")
    if structure.column in config.keep:
        return _Decision(1, "that column is in `keep`")
    if structure.is_entity:
        return _Decision(0, "they inflate the score on random folds")
    return _Decision(1, "that column looks like a category whose values recur")


def _decide_time(order: TimeOrder, config: DataConfig) -> _Decision:
    if config.time_by is False:
        return _Decision(1, "`time_by` is false")
    if config.time_by:
        return _Decision(0, "`time_by` names that column")
    if order.are_new_rows_later:
        return _Decision(0, f"the data changes over time and {_get_new_rows_title(config)} are later")
    if order.are_new_rows_later is False:
        return _Decision(1, f"{_get_new_rows_title(config)} are not later")
    if config.group_by:
        return _Decision(1, "`group_by` is set and `time_by` is not")
    return _Decision(0, "the data changes over time")


def _ungroup_crossed_structures(choices: Sequence[_GroupChoice]) -> list[str]:
    """Leave a structure seen if it would link the groups of earlier ones into a few large ones. Returns warnings."""
    warnings = []
    partitions: list[np.ndarray] = []
    for choice in choices:
        if not choice.is_separated:
            continue
        if partitions:
            largest_size = int(np.bincount(merge_partitions(partitions)).max())
            merged_size = np.bincount(merge_partitions([*partitions, choice.codes])).max()
            if merged_size > max(largest_size, MAX_MERGED_GROUP_FRACTION * len(choice.codes)):
                choice.decision = _Decision(1, "they link the other groups")
                warnings.append(_format_inseparable_warning(choice.structure))
                continue
        partitions.append(choice.codes)
    return warnings


def _resolve_conflicts(
    choices: Sequence[_GroupChoice], structures: Structures, time_decision: _Decision, config: DataConfig
) -> tuple[_Decision, list[str]]:
    """Decide between the time order and the groups that span it, as in a panel. Returns the former, and warnings.

    The config takes precedence, then the rows to predict, and then the larger effect.
    """
    order = structures.time_order
    assert order is not None, "There is no conflict without a time order."
    warnings = []
    for choice in choices:
        if not choice.is_separated or _is_separable_in_time(choice.codes, order):
            continue
        structure = choice.structure
        is_configured = config.group_by is True or (config.group_column and structure.column == config.group_by)
        if config.time_by and config.group_column and is_configured:
            continue
        group_priority = (bool(is_configured), structure.seen_fraction is not None, structure.effect.increase)
        time_priority = (bool(config.time_by), bool(order.are_new_rows_later), structures.time_effect.increase)
        if group_priority > time_priority and not config.time_by:
            if order.are_new_rows_later:
                warnings.append(f"The folds cannot also be ordered by {order.column!r}, so later rows may score worse.")
            return _Decision(1, f"{structure.members} span the whole period"), warnings
        choice.decision = _Decision(1, "they span the whole period")
        if config.time_by or structure.seen_fraction is not None:
            warnings.append(_format_inseparable_warning(structure))
    return time_decision, warnings


def _format_inseparable_warning(structure: GroupStructure) -> str:
    scope = _format_scope([structure.seen_scope])
    return f"The folds cannot keep {structure.members} together, so the score is valid only for {scope}."


def _is_separable_in_time(codes: np.ndarray, order: TimeOrder) -> bool:
    times = order.codes
    boundaries = np.quantile(times, CHECKED_QUANTILES[1:], method="lower")
    for start, end in itertools.pairwise(boundaries):
        test_codes = codes[(times > start) & (times <= end) & (codes >= 0)]
        if np.isin(codes[times <= start], test_codes).mean() > 1 - MIN_REMAINING_FRACTION:
            return False
    return True


def _create_grouping(choices: Sequence[_GroupChoice], order: TimeOrder | None) -> Grouping:
    grouping = Grouping(is_inferred=True)
    if choices:
        groups = merge_partitions([choice.codes for choice in choices])
        grouping = copy.replace(grouping, groups=groups, group_column=choices[0].structure.column)
    if order is not None:
        grouping = copy.replace(grouping, time_codes=order.codes, time_column=order.column)
    return grouping


def _format_scope(predicates: Sequence[str]) -> str:
    return f"rows that {join_words(predicates)}"


def _get_new_rows_title(config: DataConfig) -> str:
    return "the rows to predict" if config.predict else "the unlabelled rows"


def _get_time_scope(order: TimeOrder, *, is_later: bool) -> str:
    return f"are later by {order.column!r}" if is_later else f"are from the training period of {order.column!r}"


def _list_alternatives(
    scheme: Scheme, choices: Sequence[_GroupChoice], order: TimeOrder | None, *, uses_time: bool
) -> list[AlternativeGrouping]:
    """Return one grouping for each other scheme that has a structure behind it."""
    no_time = ["`time_by: false`"] if order is not None else []
    alternatives = []
    if scheme is not Scheme.RANDOM:
        scopes = [_get_time_scope(order, is_later=False)] if order is not None else []
        scopes += [choice.structure.seen_scope for choice in choices]
        keys = ["`group_by: false`"] if choices else []
        # Without `keep`, the encoders pool the values of a column that identifies entities.
        entity_names = [choice.structure.column for choice in choices if choice.structure.is_entity]
        keys += [f"`keep: [{name}]`" for name in entity_names[:1] if name]
        alternatives.append(
            AlternativeGrouping(Grouping(is_inferred=True), _format_scope(scopes), join_words(keys + no_time))
        )
    if scheme is not Scheme.GROUPED and choices:
        structure = choices[0].structure
        keys = [f"`group_by: {structure.column or 'true'}`", *(no_time if uses_time else [])]
        grouping = _create_grouping([_GroupChoice(structure, _Decision(0, ""))], None)
        alternatives.append(AlternativeGrouping(grouping, _format_scope([structure.unseen_scope]), join_words(keys)))
    if scheme is not Scheme.TIME and order is not None:
        separable_choices = [
            choice for choice in choices if choice.is_separated and _is_separable_in_time(choice.codes, order)
        ]
        scope = _format_scope([_get_time_scope(order, is_later=True)])
        grouping = _create_grouping(separable_choices, order)
        alternatives.append(AlternativeGrouping(grouping, scope, f"`time_by: {order.column}`"))
    return alternatives

"""The record of which pipelines have been stopped. This module imports no numerical library.

The rows are divided into two halves, and each half has its own race, which never reads a label of the other half. A
pipeline is stopped once both races have eliminated it. The final model's score on one half can then be estimated from
the pipelines that the other half has left, so that the estimate includes the cost of this selection.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from foldwise.errors import Failure
from foldwise.utils.records import Record

HALF_COUNT = 2
# Each round waits for all fits before it, so a cross-validation with more folds than this has no more rounds.
MAX_STAGE_COUNT = 5
# The output of a fit that the race has made unnecessary.
NOT_FITTED = Failure("stopped by racing", not_applicable=True)


class Elimination(Record):
    """Why one half's race has eliminated a pipeline.

    Attributes
    ----------
    fit_count : int
        The number of folds on which it had been fitted.
    leader : str
        The pipeline that it trailed.
    metric_title : str
        The metric by which it did.
    """

    fit_count: int
    leader: str
    metric_title: str


class HalfRace(Record):
    """The state of one half's race after a round.

    Attributes
    ----------
    eliminations : dict of str to Elimination
        Those that hold, by pipeline name.
    revoked_names : list of str
        The pipelines whose elimination `revoke_eliminations` has removed.
    """

    eliminations: dict[str, Elimination] = {}
    revoked_names: list[str] = []

    def revoke_eliminations(self, has_failed: Callable[[str], bool]) -> HalfRace:
        """Return the state without the eliminations by a leader that has failed on a later fold.

        A revoked pipeline may fail on the folds that it has missed, so the eliminations by it are revoked too.
        """
        revoked_names: list[str] = []
        for name, elimination in sorted(self.eliminations.items(), key=lambda item: -item[1].fit_count):
            if elimination.leader in revoked_names or has_failed(elimination.leader):
                revoked_names.append(name)
        eliminations = {name: item for name, item in self.eliminations.items() if name not in revoked_names}
        return HalfRace(eliminations=eliminations, revoked_names=revoked_names)


@dataclass(frozen=True)
class Race:
    """The races of both `halves` after the same round. Without any, no pipeline is stopped."""

    halves: Sequence[HalfRace]

    @classmethod
    def from_paths(cls, paths: Iterable[Path]) -> Self:
        """Read the `HalfRace` of each half."""
        return cls([HalfRace.read(path) for path in paths])

    @cached_property
    def stopped(self) -> dict[str, Elimination]:
        """For each pipeline that both halves have eliminated, the later elimination."""
        if not self.halves:
            return {}
        first, second = (half.eliminations for half in self.halves)
        return {
            name: max(elimination, second[name], key=lambda item: item.fit_count)
            for name, elimination in first.items()
            if name in second
        }

    @cached_property
    def resumed_names(self) -> set[str]:
        """The pipelines that both halves had eliminated, before either revoked that."""
        if not self.halves:
            return set()
        first, second = ({*half.eliminations, *half.revoked_names} for half in self.halves)
        return (first & second) - self.stopped.keys()

    @property
    def shared_fit_count(self) -> int | None:
        """The number of folds on which every pipeline was fitted, or None if no pipeline was stopped."""
        return min((elimination.fit_count for elimination in self.stopped.values()), default=None)


def list_rounds(fold_count: int) -> list[int]:
    """Return the number of folds that are fitted before each round, in ascending order."""
    fit_counts = {math.ceil(fold_count * stage / MAX_STAGE_COUNT) for stage in range(1, MAX_STAGE_COUNT)}
    return sorted(fit_counts - {fold_count})

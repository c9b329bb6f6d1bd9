"""Score differences with confidence intervals, and the outcome that each of them supports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

MIN_SAMPLE_SIZE_FACTOR = 1.1  # an inconclusive comparison asks for at least 10% more rows


class Outcome(StrEnum):
    """The conclusion of a comparison. The values are those of `verdict.json`."""

    BETTER = "better"  # the difference is statistically significant and may exceed the margin
    EQUIVALENT = "same"  # the whole interval is within the margin
    INCONCLUSIVE = "unknown"


# The values of the `outcome` column of the report's tables.
OUTCOME_LABELS = {
    Outcome.BETTER: "better",
    Outcome.EQUIVALENT: "the same",
    Outcome.INCONCLUSIVE: "not yet known",
}


@dataclass(frozen=True)
class Criterion:
    """A metric, with the thresholds for judging a difference in it.

    Attributes
    ----------
    name : str
        The key of the metric's contributions.
    title : str
        The metric's name in sentences.
    margin : float
        The equivalence margin: a smaller difference has no practical importance.
    seed_tolerance : float, default=0
        The difference that the random seed of a fit may explain. It is nonzero where only some folds are fitted:
        the seed variance then cannot be estimated, however many rows are scored.
    full_sample_ratio : float, default=1
        The number of rows that all folds would score, divided by the number of scored rows.
    rounding_tolerance : float, default=0
        The difference that floating-point error may explain, even between two perfect scores.
    requires_agreement : bool, default=False
        Whether a difference decides a comparison only if its leader is probably better by the primary metric too.
    width_factor : float, default=1
        The factor by which the confidence interval of a difference is widened.
    max_relative_margin : float, optional
        The bound that `limit_margins` puts on `margin`, as a fraction of the best side's distance from perfect.
    perfect_score : float, default=0
        The signed score of perfect predictions. Only `limit_margins` uses it.
    """

    name: str
    title: str
    margin: float
    seed_tolerance: float = 0
    full_sample_ratio: float = 1
    rounding_tolerance: float = 0
    requires_agreement: bool = False
    width_factor: float = 1
    max_relative_margin: float | None = None
    perfect_score: float = 0

    @property
    def tolerance(self) -> float:
        """The largest difference that is never significant."""
        return max(self.seed_tolerance, self.rounding_tolerance)


def get_ranking_criterion(criteria: Sequence[Criterion]) -> Criterion:
    """Return the criterion with the lowest variance that can decide on its own. `criteria` are by falling variance."""
    return [criterion for criterion in criteria if not criterion.requires_agreement][-1]


@dataclass(frozen=True)
class ScoreDifference:
    """The difference between two scores by one criterion.

    Attributes
    ----------
    leader : str
        The name of the side with the better score.
    trailer : str
        The name of the other side.
    criterion : Criterion
        The metric and its thresholds.
    value : float
        The leader's signed score minus the trailer's.
    half_width : float
        The half-width of the confidence interval of `value`.
    lacks_agreement : bool, default=False
        Whether the criterion `requires_agreement`, and the primary metric does not provide it.
    """

    leader: str
    trailer: str
    criterion: Criterion
    value: float
    half_width: float
    lacks_agreement: bool = False

    @property
    def low(self) -> float:
        """The lower confidence bound."""
        return self.value - self.half_width

    @property
    def high(self) -> float:
        """The upper confidence bound."""
        return self.value + self.half_width

    @property
    def is_significant(self) -> bool:
        """Whether neither sampling error nor seed variance explains the difference."""
        return self.value > max(self.half_width, self.criterion.tolerance)

    @property
    def outcome(self) -> Outcome:
        """The conclusion. Practical equivalence takes precedence over statistical significance."""
        if self.high < self.criterion.margin:
            return Outcome.EQUIVALENT
        if self.is_significant:
            return Outcome.BETTER
        return Outcome.INCONCLUSIVE

    @property
    def sample_size_factor(self) -> float:
        """The multiple of the row count that would make the outcome conclusive, if `value` is the true difference."""
        required_half_width = max(self.value, self.criterion.margin - self.value)
        if required_half_width == 0:  # The scored rows have a constant target.
            return self.criterion.full_sample_ratio
        return max(float((self.half_width / required_half_width) ** 2), self.criterion.full_sample_ratio)


@dataclass(frozen=True)
class PairedComparison:
    """Two components, or two models, compared by each criterion.

    Attributes
    ----------
    differences : sequence of ScoreDifference
        One per criterion. The primary metric comes first and takes precedence.
    axis : str, default=""
        The axis of the two components; empty for two models.
    matched_count : int, default=1
        The number of pairs of pipelines that differ only in these two components.
    """

    differences: Sequence[ScoreDifference]
    axis: str = ""
    matched_count: int = 1

    @property
    def names(self) -> set[str]:
        """The names of the two sides."""
        return {self.differences[0].leader, self.differences[0].trailer}

    @property
    def deciding_differences(self) -> list[ScoreDifference]:
        """The differences that establish a winner, in order of precedence."""
        return [difference for difference in self.eligible_differences if difference.outcome is Outcome.BETTER]

    @property
    def eligible_differences(self) -> list[ScoreDifference]:
        """The differences, except those that require the agreement of the primary metric and lack it."""
        return [difference for difference in self.differences if not difference.lacks_agreement]

    @property
    def winner(self) -> str | None:
        """The leader of the first deciding difference, or None."""
        return next((difference.leader for difference in self.deciding_differences), None)

    @property
    def outcome(self) -> Outcome:
        """The conclusion. One criterion establishes a difference, but equivalence requires all of them."""
        if self.winner:
            return Outcome.BETTER
        if all(difference.outcome is Outcome.EQUIVALENT for difference in self.differences):
            return Outcome.EQUIVALENT
        return Outcome.INCONCLUSIVE

    @property
    def sample_size_factor(self) -> float:
        """The multiple of the row count that would establish a difference by one criterion, or equivalence by all."""
        superiority_factors = [
            difference.sample_size_factor
            for difference in self.eligible_differences
            if _is_nearer_to_superiority(difference)
        ]
        if superiority_factors:
            return min(superiority_factors)
        return max(difference.sample_size_factor for difference in self.differences)

    def get_opponent(self, name: str) -> str:
        """Return the name of the side that is not `name`."""
        [opponent] = self.names - {name}
        return opponent

    def estimate_required_rows(self, row_count: int) -> int:
        """Estimate the rows needed for a conclusive outcome, rounded up to two significant digits.

        `row_count` is the number of rows that were scored.
        """
        required_count = row_count * max(self.sample_size_factor, MIN_SAMPLE_SIZE_FACTOR)
        step = 10 ** max(math.floor(math.log10(required_count)) - 1, 0)
        return int(math.ceil(required_count / step) * step)


def _is_nearer_to_superiority(difference: ScoreDifference) -> bool:
    """Return whether a narrowing interval would exclude zero before it excludes the margin."""
    return difference.value > difference.criterion.margin / 2

"""The stored result of comparing a model B with a model A."""

from enum import StrEnum

from foldwise.utils.formatting import format_count, format_number
from foldwise.utils.records import Record


class RelativeOutcome(StrEnum):
    """The conclusion about B, relative to A."""

    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "same"
    INCONCLUSIVE = "unknown"

    @property
    def label(self) -> str:
        """The conclusion in a sentence."""
        labels = {RelativeOutcome.EQUIVALENT: "the same", RelativeOutcome.INCONCLUSIVE: "inconclusive"}
        return labels.get(self, self.value)


class MetricDifference(Record):
    """The scores of A and B by one metric. A value that cannot be computed is None.

    Attributes
    ----------
    metric, metric_title : str
        The metric's name in the config, and in prose.
    higher_is_better : bool
        False for a loss.
    score_a, score_b : float or None
        The two scores.
    difference : float or None
        `score_b` minus `score_a`, so a loss improves if it is negative.
    low, high : float or None
        The confidence interval of `difference`.
    """

    metric: str
    metric_title: str
    higher_is_better: bool
    score_a: float | None = None
    score_b: float | None = None
    difference: float | None = None
    low: float | None = None
    high: float | None = None

    def format_scores(self) -> str:
        """Return a phrase such as "macro F1 0.652 -> 0.684 (+0.032 ± 0.028)"."""
        scores = ["none" if score is None else format_number(score) for score in (self.score_a, self.score_b)]
        text = f"{self.metric_title} {' -> '.join(scores)}"
        if self.difference is None or self.high is None or self.score_a == self.score_b:
            return text
        sign = "-" if self.difference < 0 else "+"
        return f"{text} ({sign}{format_number(abs(self.difference))} ± {format_number(self.high - self.difference)})"


class PairedOutcome(MetricDifference):
    """The comparison of B with A. The inherited attributes are those of the primary metric.

    Attributes
    ----------
    outcome : RelativeOutcome
        The conclusion.
    row_count : int
        The number of rows on which the two were paired; 0 if there was no test.
    secondary : list of MetricDifference
        The other criteria of the test.
    decided_by : str or None
        If the outcome is better or worse, the name of the metric that establishes it.
    reason : str
        If not empty, a sentence on why there is no test, or why its conclusion is withheld.
    """

    outcome: RelativeOutcome
    row_count: int = 0
    secondary: list[MetricDifference] = []
    decided_by: str | None = None
    reason: str = ""

    def describe(self, *, with_reason: bool = True) -> str:
        """Return a line such as "better: macro F1 0.652 -> 0.684 (+0.032 ± 0.028) on 900 shared rows."."""
        deciding_differences = [item for item in self.secondary if item.metric == self.decided_by]
        scores = "; ".join(item.format_scores() for item in [*deciding_differences, self])
        rows = f" on {format_count(self.row_count, 'shared row')}" if self.row_count else ""
        return f"{self.outcome.label}: {scores}{rows}. {self.reason if with_reason else ''}".rstrip()

"""The answer of a run, with which the terminal, the report, the notebook and MLflow all begin.

It is `Verdict.answer`. Each of them shows these parts, in this order:

1. `Headline.describe_model()`: the one model to deploy, with its score, the baseline and the validation scheme.
2. `Headline.warnings`, and then `Headline.caveats`.
3. `Headline.changes`: what changed since the previous run. The report is written before that is known, so it has the
   empty element `<div id="changes"></div>` here, which the rule `log_diff` fills with paragraphs.
4. `Headline.effects`: `EFFECTS_CAPTION`, a table of `EFFECT_COLUMNS` and `AxisEffect.format_row()`, and
   `Headline.describe_effects()`.
5. `Headline.describe_alternative()`: what the ensemble and one pipeline cost and give, if the ensemble is not better.

This module imports no numpy.
"""

from pydantic import Field

from foldwise.comparison.differences import Outcome
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.config.axes import AXIS_TITLES
from foldwise.ensemble.summary import Baseline
from foldwise.metrics.estimate import Estimate
from foldwise.utils.formatting import format_number, join_words
from foldwise.utils.records import Record

EFFECTS_CAPTION = "Which methods matter, on average over pipelines that differ only in that choice"
EFFECT_COLUMNS = ("Choice", "Best", "Worst", "Difference", "Measure", "Conclusion", "Tied with best")
NO_MISSING_VALUES_NOTE = "The features have no missing values, so no imputer is recommended."
MAX_LISTED_TIES = 4
CONCLUSIONS = {Outcome.BETTER: "significant", Outcome.EQUIVALENT: "negligible", Outcome.INCONCLUSIVE: "inconclusive"}
ENSEMBLE_CONCLUSIONS = {
    RelativeOutcome.WORSE: "is significantly worse than",
    RelativeOutcome.EQUIVALENT: "is practically equivalent to",
    RelativeOutcome.INCONCLUSIVE: "is not significantly better than",
}


class AxisEffect(Record):
    """The largest average difference between the best component of an axis and another one.

    Attributes
    ----------
    axis : str
        The name of the axis.
    best, worst : str
        The two components.
    difference, low, high : float
        By how much `best` is better on matched pipelines, and the bounds of the simultaneous confidence interval.
    metric_title : str
        The metric of `difference`. If the outcome is `BETTER`, it is one that establishes that.
    outcome : Outcome
        Whether the two differ significantly. It is `EQUIVALENT` only if all components of the axis are equivalent.
    tied : list of str
        The components that were compared with `best`, and are not significantly worse than any other.
    """

    axis: str
    best: str
    worst: str
    difference: float
    low: float
    high: float
    metric_title: str
    outcome: Outcome
    tied: list[str]

    def format_row(self) -> list[str]:
        """Return the text of each of `EFFECT_COLUMNS`."""
        return [
            AXIS_TITLES[self.axis],
            self.best,
            self.worst,
            format_number(self.difference),
            self.metric_title,
            CONCLUSIONS[self.outcome],
            join_words(self.tied, MAX_LISTED_TIES) if self.tied else "",
        ]


class SimpleAlternative(Record):
    """The simplest good pipeline, if the ensemble is not significantly better than it.

    Attributes
    ----------
    pipeline_name : str
        The verdict's `recommended` pipeline.
    ensemble_outcome : RelativeOutcome
        The ensemble relative to it; never `BETTER`.
    score : float
        Its cross-validated score by the primary metric.
    fit_seconds : float
        Its measured time to impute and fit one fold.
    ensemble_fit_seconds : float
        The sum of that time over the pipelines of the ensemble.
    """

    pipeline_name: str
    ensemble_outcome: RelativeOutcome
    score: float
    fit_seconds: float
    ensemble_fit_seconds: float


class Headline(Record):
    """The model to deploy, and what a reader must know about it first.

    Attributes
    ----------
    pipeline_names : list of str
        The pipelines of the final model, largest weight first.
    metric_title : str
        The primary metric.
    estimate : Estimate
        The final model's nested cross-validated score.
    holdout : Estimate or None
        Its score on the holdout set, if there is one.
    baseline : Baseline
        The dummy model, scored on the same rows.
    is_better_than_baseline : bool
        Whether the final model is significantly better than the baseline.
    folds : str
        The validation scheme, such as "5 grouped, stratified folds".
    qualifications : list of str
        Sentences on the rows that the score is for, on their weights, and on the score without leakage candidates.
    warnings : list of str
        The verdict's warnings.
    caveats : list of str
        Sentences on any column on which much of the score depends, if that is no cause for a warning.
    changes : list of str
        Paragraphs on what changed since the previous run. They are not stored: the verdict depends only on the data
        and the config. The rule `log_diff` computes them afterwards, and adds them to the report and to MLflow.
    effects : list of AxisEffect
        One per axis on which components were compared. Without missing values, the imputers have none.
    has_missing_values : bool
        Whether any feature of the labelled rows is missing.
    alternative : SimpleAlternative or None
        None if the final model is one pipeline, or significantly better than the simplest good pipeline.
    """

    pipeline_names: list[str]
    metric_title: str
    estimate: Estimate
    holdout: Estimate | None
    baseline: Baseline
    is_better_than_baseline: bool
    folds: str
    qualifications: list[str]
    warnings: list[str]
    caveats: list[str]
    changes: list[str] = Field(default=[], exclude=True)
    effects: list[AxisEffect]
    has_missing_values: bool
    alternative: SimpleAlternative | None

    def describe_model(self) -> list[str]:
        """Return the sentences on the model to deploy, the most important first."""
        return [self.describe_score(), self.describe_baseline(), *self.describe_validation()]

    def describe_score(self) -> str:
        """Return the statement of which model to use, and which score to expect."""
        score = f"{self.metric_title} {self.estimate.format()} on new rows"
        if not self.is_better_than_baseline:
            return f"No model is significantly better than the baseline. Expect {score}."
        pipeline_count = len(self.pipeline_names)
        composition = self.pipeline_names[0] if pipeline_count == 1 else f"an ensemble of {pipeline_count} pipelines"
        return f"Use the final model, {composition}, and expect {score}."

    def describe_baseline(self) -> str:
        """Return the sentence on the baseline's score."""
        return f"The baseline, {self.baseline.policy}, scores {format_number(self.baseline.score)}."

    def describe_validation(self) -> list[str]:
        """Return the sentences on how the score was measured, and on its limits."""
        sentences = [f"Validation: {self.folds}."]
        if self.holdout is not None:
            sentences.append(f"On the holdout set the model scores {self.holdout.format()}.")
        return [*sentences, *self.qualifications]

    def describe_effects(self) -> list[str]:
        """Return the notes that follow the table of `effects`."""
        return [] if self.has_missing_values else [NO_MISSING_VALUES_NOTE]

    def describe_alternative(self) -> list[str]:
        """Return the paragraph on `alternative`, or none."""
        alternative = self.alternative
        if alternative is None:
            return []
        ensemble_score = format_number(self.estimate.measured_score)
        if self.estimate.past_score is not None:
            ensemble_score += " in past periods"
        return [
            f"The ensemble (score {ensemble_score}, fit time {_format_seconds(alternative.ensemble_fit_seconds)} per "
            f"fold) {ENSEMBLE_CONCLUSIONS[alternative.ensemble_outcome]} the simplest good pipeline "
            f"({format_number(alternative.score)}, {_format_seconds(alternative.fit_seconds)}), which the config line "
            f"`final: {alternative.pipeline_name}` selects."
        ]


def _format_seconds(seconds: float) -> str:
    return f"{float(f'{seconds:.2g}'):,g} s"

"""The record of a study's conclusions, `results/verdict.json`.

The terminal output, the report, MLflow and `Study` all take their statements from it.
"""

from operator import is_none

from pydantic import Field

from foldwise.comparison.differences import Outcome
from foldwise.data.scheme import Scheme
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.diagnostics.headline import Headline
from foldwise.metrics.estimate import Estimate
from foldwise.utils.records import Record


class SignificantDifference(Record):
    """A statistically significant difference between two components of `axis`, with its confidence bounds."""

    axis: str
    better: str
    worse: str
    metric: str = Field(alias="measure")
    difference: float = Field(alias="gain")
    low: float
    high: float


class PairOutcome(Record):
    """The conclusion of a paired comparison.

    Attributes
    ----------
    between : list of str
        The names of the two sides, sorted.
    outcome : Outcome
        The conclusion.
    better : str or None
        The better side, if the outcome is `BETTER`.
    required_row_count : int or None
        The estimated number of rows for a conclusive outcome, if the outcome is `INCONCLUSIVE`.
    """

    between: list[str]
    outcome: Outcome
    better: str | None
    required_row_count: int | None = Field(alias="rows_needed")


class _AxisField(Record):
    axis: str


class ComponentPairOutcome(PairOutcome, _AxisField):
    """The conclusion on two components of `axis`. As the field of the last base class, `axis` is stored first."""


class OtherScores(Record):
    """The score `without` the leakage candidates, which is omitted if there are none."""

    without: LeakageFreeEstimate | None = Field(default=None, exclude_if=is_none)


class Validation(Record):
    """The validation scheme that selected the model and gave its estimate.

    Attributes
    ----------
    scheme : Scheme
        The kind of folds.
    reason : str
        Why, in sentences.
    scores : dict of Scheme to Estimate
        The final model's estimate, and the score under each other scheme that makes a difference.
    """

    scheme: Scheme
    reason: str
    scores: dict[Scheme, Estimate]


class ImputerComparison(Record):
    """The evidence behind the verdict's two best imputers.

    Attributes
    ----------
    tied_predicting, tied_restoring : list of str
        The imputers that are not significantly worse than the best one, in prediction and in restoration.
    relative_errors : dict of str to float
        The error on masked values divided by that of mean imputation, by imputer, lowest first.
    summary : str
        The two best imputers and their ties, in sentences.
    """

    tied_predicting: list[str]
    tied_restoring: list[str]
    relative_errors: dict[str, float]
    summary: str


class Verdict(Record):
    """What to use, the score to expect, and how certain both are.

    Attributes
    ----------
    answer : Headline
        What every interface begins with.
    recommended : str
        The name of the simplest good pipeline, with whose components the others are compared.
    contenders : list of str
        The pipelines that are not significantly worse than any other, best first.
    avoid : dict of str to list of str
        By axis, the components that are significantly worse than the recommended one and are part of no contender.
    best_predicting_imputer : str or None
        The imputer whose pipelines score best. None if the labelled rows have no missing values.
    best_restoring_imputer : str or None
        The imputer with the lowest error on masked values. None unless that is significantly below the mean's.
    imputers : ImputerComparison
        The imputers that are tied with those two, and the errors.
    differences : list of SignificantDifference
        The statistically significant differences between components.
    pairs : list of ComponentPairOutcome
        The outcome for every two components of an axis.
    ensemble : list of PairOutcome
        The final model against the simplest contender and the recommended pipeline; empty if it is one pipeline.
    margins : dict of str to float
        The equivalence margin, by metric name.
    warnings : list of str
        The reasons why the estimate may not hold for new rows.
    notes : list of str
        Further facts about the scores and the model, which require no action.
    validation : Validation
        The validation scheme, and the score under each scheme.
    other_scores : OtherScores
        The scores under harder conditions.
    headline : str
        The sentences of `Headline.describe_model`.
    recommendation : str
        The simplest good pipeline and why it is good, in sentences.
    findings : list of str
        Paragraphs on the components, on resampling, on the ensemble and on the best imputers.
    details : list of str
        The recommendation, the findings, a description of the final model, and the notes.
    is_generated : bool
        Whether the study used the generated example data.
    """

    answer: Headline
    recommended: str
    contenders: list[str]
    avoid: dict[str, list[str]]
    best_predicting_imputer: str | None
    best_restoring_imputer: str | None
    imputers: ImputerComparison
    differences: list[SignificantDifference]
    pairs: list[ComponentPairOutcome]
    ensemble: list[PairOutcome]
    margins: dict[str, float]
    warnings: list[str] = Field(alias="doubts")
    notes: list[str] = Field(alias="remarks")
    validation: Validation
    other_scores: OtherScores
    headline: str
    recommendation: str
    findings: list[str]
    details: list[str]
    is_generated: bool = Field(alias="generated")

    def get_further_estimates(self) -> dict[str, Estimate]:
        """Return the scores under other conditions than the estimate's: by scheme, and `without` leakage candidates."""
        validation = self.validation
        estimates = {str(scheme): score for scheme, score in validation.scores.items() if scheme != validation.scheme}
        if self.other_scores.without is not None:
            estimates["without"] = self.other_scores.without
        return estimates

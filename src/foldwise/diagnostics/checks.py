"""Interpretation of the scores without leakage candidates and under other validation schemes, as warnings and notes."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from foldwise.data.grouping import ValidationPlan
from foldwise.data.scheme import Scheme
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.errors import Failure
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.utils.formatting import format_number, join_words

# Column names that suggest a measurement that is commonly taken only after the outcome.
POST_OUTCOME_NAME_PATTERN = re.compile(
    r"durat|length.?of|(\b|_)los(\b|_)|follow|outcome|result|discharg|refund|cancel|clos(ed|ing)|resol|recover|death|died"
    r"|surviv|final|reason",
    re.IGNORECASE,
)
MIN_RELATIVE_DIFFERENCE = 0.01
MAX_LISTED_COLUMNS = 15


@dataclass
class CheckMessages:
    """The messages of one check.

    Attributes
    ----------
    warnings : list of str
        Reasons why the estimate may not hold for new rows.
    headline : list of str
        Sentences that follow the estimate in the verdict's headline.
    notes : list of str
        Scores that are no cause for a warning.
    """

    warnings: list[str] = field(default_factory=list)
    headline: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_significantly_worse(estimate: Estimate, reference: Estimate, metric: Metric) -> bool:
    """Return whether `estimate` is worse than `reference` by more than their combined intervals explain.

    The difference must also exceed `MIN_RELATIVE_DIFFERENCE` of the reference score. Without both intervals, no
    difference is significant.
    """
    if not estimate.has_interval or not reference.has_interval:
        return False
    low, high = estimate.get_bounds()
    reference_low, reference_high = reference.get_bounds()
    if metric.higher_is_better:
        uncertainty = math.hypot(high - estimate.score, reference_low - reference.score)
    else:
        uncertainty = math.hypot(low - estimate.score, reference_high - reference.score)
    difference = metric.sign * (reference.score - estimate.score)
    return difference > max(uncertainty, MIN_RELATIVE_DIFFERENCE * abs(reference.score))


def check_leakage(estimate: LeakageFreeEstimate | Failure | None, reference: Estimate, metric: Metric) -> CheckMessages:
    """Interpret the result of `score_without_leakage` against `reference`, the final model's estimate."""
    if estimate is None:
        return CheckMessages()
    if isinstance(estimate, Failure):
        return CheckMessages(
            warnings=[f"The score could not be checked for target leakage: {estimate.format_reason().rstrip('.')}."]
        )
    is_testable = estimate.has_interval and reference.has_interval
    if not estimate.determines_target and is_testable and not is_significantly_worse(estimate, reference, metric):
        return CheckMessages()

    names = join_words([repr(name) for name in estimate.columns], max_count=MAX_LISTED_COLUMNS)
    is_plural = len(estimate.columns) > 1
    pronoun = "them" if is_plural else "it"
    scores = f"{metric.title} is {format_number(reference.score)} with {pronoun} and {estimate.format()} without"
    if estimate.determines_target:
        verb = "determine" if is_plural else "determines"
        statement = f"{names} almost {verb} the target: {scores}."
    else:
        statement = f"Much of the score depends on {names}: {scores}."
        if not POST_OUTCOME_NAME_PATTERN.search(names):
            return CheckMessages(notes=[statement])

    question = "Are they known" if is_plural else "Is it known"
    return CheckMessages(
        warnings=[f"{statement} {question} before the outcome? If not, add {pronoun} to `drop`."],
        headline=[f"Without {names}, expect {format_number(estimate.score)}. {question} beforehand?"],
    )


def describe_schemes(
    plan: ValidationPlan, estimates: Mapping[Scheme, Estimate] | Failure, metric: Metric
) -> CheckMessages:
    """State which rows the estimate is for, and the result of `score_alternative_schemes` for the others."""
    if not plan.scope:
        return CheckMessages()
    messages = CheckMessages(
        headline=[f"The score is for {plan.scope}."], notes=[f"{plan.reason} The score is for {plan.scope}."]
    )
    if isinstance(estimates, Failure):
        reason = estimates.format_reason().rstrip(".")
        messages.warnings.append(f"The other validation schemes could not be scored: {reason}.")
        return messages
    for alternative in plan.alternatives:
        estimate = estimates[alternative.grouping.scheme]
        messages.headline.append(f"A model for {alternative.scope} scores {format_number(estimate.score)}.")
        messages.notes.append(
            f"A model for {alternative.scope} scores {metric.title} {estimate.format()}. To select that one, set "
            f"{alternative.config_text}."
        )
    return messages

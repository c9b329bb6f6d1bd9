"""The final model's score by subgroup."""

import pandas as pd

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.metrics.base import Metric
from foldwise.report.page import Page
from foldwise.utils.formatting import format_count, format_interval, format_number


def add_subgroups(page: Page, scores: pd.DataFrame, metric: Metric, *, overall_score: float) -> None:
    """Add the result of `score_subgroups`, unless it is empty. `overall_score` is the score on all of the same rows."""
    if scores.empty:
        return
    page.add_subsection("Subgroups")
    page.add_text(describe_subgroups(scores, metric, overall_score=overall_score))
    page.add_table(
        "subgroups",
        scores,
        caption=f"The {metric.title} within each subgroup, which also depends on how the target is distributed there. "
        f"Values of fewer than {MIN_ENTITY_COUNT} individuals are pooled. The file has further statistics.",
        headings={"level": "subgroup"},
        displayed_columns=["column", "level", "rows", metric.name, "low", "high"],
    )


def describe_subgroups(scores: pd.DataFrame, metric: Metric, *, overall_score: float) -> str:
    """Count the subgroups whose whole interval is worse than `overall_score`, and name the worst of them."""
    overall = f"the {metric.title} of {format_number(overall_score)} on all rows"
    scores = scores.dropna(subset=["low", "high"])
    if scores.empty:
        return (
            f"No subgroup has enough rows or groups for a confidence interval, so none can be compared with {overall}."
        )
    best_bounds = scores["high" if metric.higher_is_better else "low"]
    worse_scores = scores[metric.sign * (best_bounds - overall_score) < 0]
    if worse_scores.empty:
        return f"No subgroup has a 95% interval that is entirely worse than {overall}."
    worst = worse_scores.loc[(metric.sign * worse_scores[metric.name]).idxmin()]
    return (
        f"In {len(worse_scores)} of {format_count(len(scores), 'subgroup')}, the 95% interval is entirely worse than "
        f"{overall}. The worst is where {worst['column']} is {worst['level']}, with "
        f"{format_interval(worst[metric.name], worst['low'], worst['high'])}. Sampling error alone flags up to 1 in 40."
    )

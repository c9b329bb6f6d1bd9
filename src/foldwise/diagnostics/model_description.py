"""The sentences of the verdict that describe the final model."""

from foldwise.comparison.leaderboard import describe_dropped_rows
from foldwise.comparison.results import ComparisonResults
from foldwise.ensemble.summary import ModelSummary
from foldwise.metrics.base import Metric
from foldwise.utils.formatting import format_count, format_number, join_words

OPERATING_POINT_TOLERANCE = 0.05  # a rate that is further below its target causes a warning
# For each config key of an operating point, the stored key of the rate that it constrains.
CONSTRAINED_RATES = {"min_recall": "recall", "min_precision": "precision", "flag_share": "share"}


def describe_final_model(summary: ModelSummary, comparison_results: ComparisonResults) -> list[str]:
    """Return paragraphs on the model's composition, its holdout score, dropped rows and failed pipelines."""
    paragraphs = [_describe_composition(summary)]
    if summary.holdout is not None:
        paragraphs.append(
            f"On the holdout set of {summary.holdout.row_count:,} rows it scored {summary.holdout.format()}. "
            "It was then refitted with those rows."
        )
    shared_results = comparison_results.shared_results
    scored_leaderboard = shared_results.scored_leaderboard
    paragraphs += describe_dropped_rows(scored_leaderboard, shared_results.folds.mean_training_row_count)
    pipeline_count = len(comparison_results.leaderboard)
    failed_count = pipeline_count - len(scored_leaderboard)
    if failed_count:
        paragraphs.append(
            f"{failed_count} of {pipeline_count} pipelines failed and are excluded; the leaderboard has the reasons."
        )
    return paragraphs


def describe_intervals(summary: ModelSummary) -> list[str]:
    """Return a sentence on the prediction intervals, or nothing if the model has none."""
    if summary.coverage is None or summary.median_width is None:
        return []
    return [
        f"The prediction intervals have a nominal coverage of {summary.coverage:.0%} on new rows, and a median width "
        f"of {format_number(summary.median_width)}."
    ]


def describe_threshold(summary: ModelSummary, positive_class: str | None) -> list[str]:
    """Return a paragraph on the decision threshold, if it follows from costs or from an operating point."""
    if summary.operating_point is None and summary.metric != "cost":
        return []
    return describe_any_threshold(summary, positive_class)


def describe_any_threshold(summary: ModelSummary, positive_class: str | None) -> list[str]:
    """Return a paragraph on the decision threshold of `positive_class`, or nothing if it has none."""
    rates = summary.operating_point
    if summary.thresholds is None or positive_class is None or positive_class not in summary.thresholds:
        return []
    threshold = min(summary.thresholds[positive_class], 1)  # a threshold above 1 means that no row is flagged
    paragraph = f"A row is predicted as {positive_class!r} from a probability of {threshold:.3f}."
    if rates is not None:
        paragraph += (
            f" On held-out rows that flags {rates.flag_share:.1%}, with recall {rates.recall:.3f} and precision "
            f"{rates.precision:.3f}."
        )
    return [paragraph]


def describe_constraints(summary: ModelSummary, positive_class: str | None) -> list[str]:
    """Return a paragraph on the monotone constraints, or nothing if the model has none."""
    if not summary.constraints:
        return []
    first_check = summary.constraints[0]
    output = f"probability of {positive_class!r}" if positive_class else f"predicted {first_check.toward}"
    clauses = [
        f"never {'falls' if check.direction == 'increasing' else 'rises'} as {check.column!r} rises"
        for check in summary.constraints
    ]
    return [
        f"The {output} {join_words(clauses)}. That holds by construction, and was verified on "
        f"{first_check.checked_rows:,} training rows."
    ]


def describe_contents(summary: ModelSummary) -> str:
    """Return a sentence that lists the data in the model."""
    contents = summary.contents
    items = ["quantiles and proportions of each column"]
    counts_by_noun = {
        "category name": contents.category_names,
        "hashed category name": contents.hashed_categories,
        "frequent n-gram": contents.words,
    }
    for noun, counts in counts_by_noun.items():
        if counts:
            items.append(f"{format_count(sum(counts.values()), noun)} of {format_count(len(counts), 'column')}")
    for lookup in contents.lookups:
        size = f"{format_count(lookup.row_count, 'row')}, {format_count(len(lookup.columns), 'column')}"
        items.append(f"{lookup.name} ({size})")
    return f"Besides its parameters, the model stores {join_words(items)}."


def describe_stored_rows(summary: ModelSummary) -> list[str]:
    """Return a note if the model stores training rows."""
    if not summary.parts_with_training_rows:
        return []
    names = join_words(summary.parts_with_training_rows)
    return [f"The model stores training rows, for {names}. Protect it as you protect the data."]


def check_operating_point(summary: ModelSummary, metric: Metric) -> list[str]:
    """Return a warning if the model misses the configured operating point, or flags no row."""
    target = metric.operating_point
    rates = summary.operating_point
    if target is None or rates is None:
        return []
    rate_name = CONSTRAINED_RATES[target.key]
    rate = rates.to_dict()[rate_name]
    if rate > target.value - OPERATING_POINT_TOLERANCE and rates.flag_share > 0:
        return []
    return [f"`{target.key}: {target.value:g}` is not attained: on held-out rows the {rate_name} is {rate:.3f}."]


def _describe_composition(summary: ModelSummary) -> str:
    if len(summary.pipeline_weights) == 1:
        [composition] = summary.pipeline_weights
    else:
        weighted_names = [f"{name} ({weight:.0%})" for name, weight in summary.pipeline_weights.items()]
        composition = f"an ensemble of {join_words(weighted_names)}"
    paragraph = f"The final model is {composition}. Its score was measured on rows that took no part in selecting it."
    if summary.bag_counts:
        paragraph += (
            f" It uses {join_words(list(summary.bag_counts))} in a bagged form, so it can score better than the "
            "leaderboard shows."
        )
    if summary.excluded_pipelines:
        paragraph += (
            f" It excludes {format_count(len(summary.excluded_pipelines), 'pipeline')} that would store training rows "
            "in the model; `allow_training_rows: true` lifts that restriction."
        )
    return paragraph

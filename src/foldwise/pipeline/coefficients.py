"""The coefficients of a logistic model in the units of the features, so that a small model can be applied by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from foldwise.pipeline.odds_ratio import OddsRatio
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.weighting import BaseWeightedClassifier
from foldwise.steps.wrappers import BasePipelineWrapper

Coefficients = dict[str, dict[str, float]]  # log odds, by class name and term

BASELINE_TERM = "(baseline)"
MAX_TERM_COUNT = 300
MAX_ABSOLUTE_LOG_ODDS = 700  # the exponential of 710 overflows


def get_coefficients(model: Any, classes: Sequence[str], focus_index: int) -> Coefficients | None:
    """Return the log odds of each term of a fitted logistic model.

    Parameters
    ----------
    model : estimator
        The fitted step `model` of a pipeline.
    classes : sequence of str
        The class names.
    focus_index : int
        With two classes, the odds are those of this class against the other. With more, they are those of each other
        class against this one.

    Returns
    -------
    dict or None
        None if the model is not logistic, has more than `MAX_TERM_COUNT` terms, or was not trained on every class.
    """
    if isinstance(model, BaseWeightedClassifier):
        return get_coefficients(model.estimator_, classes, focus_index)
    if isinstance(model, BasePipelineWrapper):
        return _average_coefficients(
            [get_coefficients(pipeline["model"], classes, focus_index) for pipeline in model.estimators_]
        )
    if not _has_readable_coefficients(model, n_classes=len(classes)):
        return None

    coefficients = {}
    estimator_classes = classes[model.estimator_class_order]
    contrasts = _get_contrasts(model.estimator_, estimator_classes, estimator_classes.index(classes[focus_index]))
    for class_name, weights in contrasts.items():
        slopes = weights[:-1].astype(float)
        baseline = _compute_baseline_log_odds(model, slopes, intercept=float(weights[-1]))
        coefficients[class_name] = {BASELINE_TERM: baseline} | _compute_terms(model, slopes)
    return coefficients


def summarize_odds_ratios(fold_coefficients: Sequence[Coefficients | None]) -> list[OddsRatio]:
    """Return each term's odds ratio over the folds that have the term, with its minimum and maximum."""
    rows = []
    for coefficients in fold_coefficients:
        for class_name, terms in (coefficients or {}).items():
            rows += [(class_name, term, log_odds) for term, log_odds in terms.items()]
    if not rows:
        return []

    table = pd.DataFrame(rows, columns=["class", "term", "log_odds"], dtype=object).astype({"log_odds": float})
    log_odds_by_term = table.groupby(["class", "term"], sort=False)["log_odds"]
    log_odds_summary = log_odds_by_term.agg(odds_ratio="mean", lowest="min", highest="max")
    odds_ratios = np.exp(log_odds_summary.clip(-MAX_ABSOLUTE_LOG_ODDS, MAX_ABSOLUTE_LOG_ODDS))
    return list(odds_ratios.assign(folds=log_odds_by_term.size()).reset_index().to_dict("records"))


def _has_readable_coefficients(model: Any, n_classes: int) -> bool:
    return (
        isinstance(model, EncodedClassifier)
        and isinstance(model.estimator_, LogisticRegression)
        and not model.as_frame
        and len(model.classes_) >= n_classes
        and len(model.numeric_encoder_.feature_indices) <= MAX_TERM_COUNT
    )


def _average_coefficients(estimator_coefficients: Sequence[Coefficients | None]) -> Coefficients | None:
    first_coefficients = estimator_coefficients[0]
    if not first_coefficients:
        return None
    averages = {}
    for class_name in first_coefficients:
        terms = [coefficients[class_name] for coefficients in estimator_coefficients if coefficients]
        averages[class_name] = pd.DataFrame(terms).mean().to_dict()
    return averages


def _get_contrasts(estimator: LogisticRegression, classes: Sequence[str], focus_index: int) -> dict[str, np.ndarray]:
    """Return, by class name, the slopes followed by the intercept, of shape (n_encoded_features + 1,)."""
    intercepts = np.broadcast_to(estimator.intercept_, len(estimator.coef_))
    weights = np.column_stack([estimator.coef_, intercepts])
    if len(classes) == 2:
        [second_class_weights] = weights
        return {classes[focus_index]: second_class_weights if focus_index == 1 else -second_class_weights}
    return {name: weights[index] - weights[focus_index] for index, name in enumerate(classes) if index != focus_index}


def _compute_terms(model: EncodedClassifier, slopes: np.ndarray) -> dict[str, float]:
    """Return the effect of one more unit of each numeric feature, and of each category against its feature's first."""
    encoder = model.numeric_encoder_
    terms: dict[str, float] = {}
    for index, feature in enumerate(model.schema_.features):
        feature_slopes = slopes[encoder.feature_indices == index]
        if not feature.is_nominal:
            terms[str(feature.name)] = feature_slopes[0] / encoder.scales[encoder.scaled_indices.index(index)]
            continue
        effects = feature_slopes
        if index in encoder.one_hot_indices:
            effects = feature_slopes[1:] - feature_slopes[0]
        categories = feature.decode_values(encoder.category_codes[index])
        for category, effect in zip(categories[1:], effects, strict=False):
            terms[f"{feature.name} = {category}"] = effect
    return terms


def _compute_baseline_log_odds(model: EncodedClassifier, slopes: np.ndarray, intercept: float) -> float:
    """Return the log odds with every numeric feature at zero and every categorical one at its first category."""
    encoder = model.numeric_encoder_
    baseline_row = np.zeros(len(model.schema_.features))
    for index, feature in enumerate(model.schema_.features):
        if feature.is_nominal:
            baseline_row[index] = encoder.category_codes[index][0]
    [encoded_row] = encoder.transform(baseline_row[np.newaxis])

    # The encoder clips values, and zero may be outside its bounds, so scale these again without clipping.
    scaled_count = len(encoder.scaled_indices)
    scaled_values = (baseline_row[encoder.scaled_indices] - encoder.centers) / encoder.scales
    encoded_row[:scaled_count] = scaled_values - encoder.offsets[:scaled_count]
    return float(intercept + slopes @ encoded_row)

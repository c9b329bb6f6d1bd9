"""A weighted average of calibrated pipelines, and the greedy search for its weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.postprocessing.decision_rule import DecisionRule
from foldwise.postprocessing.predictions import Predictions

GREEDY_STEP_COUNT = 20


@dataclass
class WeightedEnsemble:
    """The combination of the outputs of several pipelines into one prediction.

    Attributes
    ----------
    weights : dict of str to float
        By pipeline name, largest first. They sum to 1.
    calibrators : dict of str to DecisionRule
        By pipeline name, the rule that calibrates its output before averaging.
    decision_rule : DecisionRule
        The rule that is applied to the average.
    """

    weights: dict[str, float]
    calibrators: dict[str, DecisionRule]
    decision_rule: DecisionRule

    def average_scores(self, y_scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """Average the calibrated outputs. `y_scores` has an array of shape (n_samples, n_outputs) per pipeline name."""
        terms = [weight * self.calibrators[name].calibrate(y_scores[name]) for name, weight in self.weights.items()]
        return np.asarray(np.sum(terms, axis=0))

    def predict(self, y_scores: Mapping[str, np.ndarray]) -> Predictions:
        """Apply the decision rule to the result of `average_scores`."""
        return self.decision_rule.predict(self.average_scores(y_scores))


def search_weights(
    candidate_values: np.ndarray, compute_losses: Callable[[np.ndarray], np.ndarray], max_size: int
) -> np.ndarray:
    """Find ensemble weights by greedy forward selection with replacement.

    Parameters
    ----------
    candidate_values : ndarray of shape (n_candidates, ...)
        The values that are averaged, for each candidate.
    compute_losses : callable
        Maps an array of shape (n_averages, ...) to the loss of each average.
    max_size : int
        The maximum number of candidates with a nonzero weight.

    Returns
    -------
    ndarray of shape (n_candidates,)
        The weights after the first step that has the lowest loss.
    """
    counts = np.zeros(len(candidate_values))
    total = np.zeros(candidate_values.shape[1:])
    losses_by_step = []
    weights_by_step = []
    for step in range(1, GREEDY_STEP_COUNT + 1):
        is_full = np.count_nonzero(counts) == max_size
        eligible_indices = np.flatnonzero(counts) if is_full else np.arange(len(counts))
        losses = compute_losses((total + candidate_values[eligible_indices]) / step)
        best_index = eligible_indices[losses.argmin()]
        counts[best_index] += 1
        total += candidate_values[best_index]
        losses_by_step.append(losses.min())
        weights_by_step.append(counts / step)
    return weights_by_step[losses_by_step.index(min(losses_by_step))]

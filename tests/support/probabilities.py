"""Simulated labels with their true, and therefore calibrated, probabilities."""

import numpy as np
from scipy.special import expit


def simulate_classes(row_count, priors, seed=0, signal=1.2):
    """Return `y` and `y_score`. A larger `signal` separates the classes more."""
    rng = np.random.default_rng(seed)
    n_classes = len(priors)
    y = rng.choice(n_classes, row_count, p=priors)
    evidence = rng.normal(size=(row_count, n_classes)) + signal * np.eye(n_classes)[y]
    odds = np.exp(signal * evidence) * priors
    return y, odds / odds.sum(axis=1, keepdims=True)


def simulate_rare_event(row_count, seed=0):
    """Return `y` and `y_score` for two classes, of which class 0 is rare."""
    rng = np.random.default_rng(seed)
    probability = expit(rng.normal(-2, 2, row_count))
    y = (rng.random(row_count) > probability).astype(int)
    return y, np.column_stack([probability, 1 - probability])

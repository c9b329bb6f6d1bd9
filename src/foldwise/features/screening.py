"""Small LightGBM models for auxiliary fits: the search for feature pairs, leakage checks and interval widths."""

from typing import Any

lazy import lightgbm

# Jobs run in parallel, so a model uses one thread. Without `force_col_wise`, LightGBM benchmarks both of its histogram
# layouts at every fit.
EXECUTION_PARAMETERS: dict[str, Any] = {"force_col_wise": True, "n_jobs": 1, "verbose": -1}


def create_screening_classifier(**hyperparameters: Any) -> lightgbm.LGBMClassifier:
    """Create a silent, single-threaded `LGBMClassifier` with the given hyperparameters."""
    return lightgbm.LGBMClassifier(**hyperparameters, **EXECUTION_PARAMETERS)


def create_screening_regressor(**hyperparameters: Any) -> lightgbm.LGBMRegressor:
    """Create a silent, single-threaded `LGBMRegressor` with the given hyperparameters."""
    return lightgbm.LGBMRegressor(**hyperparameters, **EXECUTION_PARAMETERS)

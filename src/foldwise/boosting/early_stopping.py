"""Fitting a booster with as many rounds as a validation set supports, alone or as an average of several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import VotingClassifier, VotingRegressor

from foldwise.boosting.libraries import STOPPING_ROUNDS, BoostingLibrary, StoppingResult, WeightedRows
from foldwise.utils.params import Params

VALIDATION_FOLD_COUNT = 10
# With fewer validation rows the best round is mostly sampling error, and the booster gets FALLBACK_ROUND_COUNT.
MIN_VALIDATION_ROWS = 20
FALLBACK_ROUND_COUNT = 100
# The minimum of rounds × learning rate, after which 95% of an effect is fitted. With fewer rounds, the scale of the
# output would vary with the noise of each fold's stopping point, and a calibration would not transfer between fits.
MIN_LENGTH = 3
# A booster is refitted on all rows if it would otherwise lack more than this fraction, as with a rare class.
MAX_UNUSED_FRACTION = 0.15

# The bags alternate between this many of the depths with the lowest validation loss.
BAGGED_DEPTH_COUNT = 2
# A bag's rounds × learning rate, relative to the early-stopped booster's. It has more rows, and averaging reduces the
# variance that later rounds add.
BAG_LENGTH_FACTOR = 1.4
# The learning rate is not reduced so far that a bag has more trees than this, since each slows down prediction.
MAX_BAG_TREE_COUNT = 1_500


def draw_validation_mask(
    row_count: int, random_state: int | None, fold_count: int = VALIDATION_FOLD_COUNT
) -> np.ndarray:
    """Select one of `fold_count` random folds of independent rows."""
    return np.asarray(np.random.default_rng(random_state).permutation(row_count) % fold_count == 0)


@dataclass(frozen=True, kw_only=True)
class EarlyStopping:
    """Fits a booster until its loss on the validation rows stops falling. Its `n_estimators` is the upper limit.

    Attributes
    ----------
    library : BoostingLibrary
        The adapter of the booster's library.
    stopping_rounds : int
        The number of rounds without a lower validation loss after which the fit stops.
    refit : bool
        Whether to fit the booster again on all rows, as is needed if the validation rows are the latest ones.
    """

    library: BoostingLibrary
    stopping_rounds: int = STOPPING_ROUNDS
    refit: bool = False

    def fit_booster(
        self, booster: Any, rows: WeightedRows, validation_mask: np.ndarray | None, nominal_indices: Sequence[int]
    ) -> Any:
        """Return a fitted estimator that is derived from the unfitted `booster`.

        Parameters
        ----------
        booster : estimator
            The library's classifier or regressor.
        rows : WeightedRows
            The training rows, including the validation rows.
        validation_mask : ndarray of shape (n_samples,) or None
            The validation rows. None selects them at random.
        nominal_indices : sequence of int
            The columns of `rows.X` that hold category codes.
        """
        booster = _configure_booster(booster, self.library.get_category_params(nominal_indices))
        if validation_mask is None:
            validation_mask = draw_validation_mask(len(rows.y), booster.random_state)
        if is_classifier(booster):
            # The libraries require every class among the training rows.
            validation_mask = validation_mask & np.isin(rows.y, rows.y[~validation_mask])
        if not MIN_VALIDATION_ROWS <= validation_mask.sum() < len(validation_mask):
            return _fit_on_all_rows(booster.set_params(n_estimators=FALLBACK_ROUND_COUNT), rows)
        return self._fit_with_validation(booster, rows, validation_mask)

    def _fit_with_validation(self, booster: Any, rows: WeightedRows, validation_mask: np.ndarray) -> Any:
        stopped_booster = clone(booster)
        result = self._fit_until_stopped(stopped_booster, rows, validation_mask)
        round_count = _apply_min_length(booster, result.round_count)
        if self.refit or round_count > result.round_count or validation_mask.mean() > MAX_UNUSED_FRACTION:
            return _fit_on_all_rows(booster.set_params(n_estimators=round_count), rows)
        return stopped_booster

    def _fit_until_stopped(self, booster: Any, rows: WeightedRows, validation_mask: np.ndarray) -> StoppingResult:
        training = rows.select_rows(~validation_mask)
        validation = rows.select_rows(validation_mask)
        return self.library.fit_until_stopped(booster, training, validation, self.stopping_rounds)


@dataclass(frozen=True, kw_only=True)
class BaggedEarlyStopping(EarlyStopping):
    """Selects the depth and the number of rounds on the validation rows, and averages boosters fitted on all rows.

    Attributes
    ----------
    bag_count : int
        The number of boosters. Each has its own seed for sampling rows and columns.
    depths : sequence of dict
        The parameters of each depth to try.
    max_rate_divisor : float
        The factor by which the learning rate of the bags may be lower than that of the booster.
    """

    bag_count: int
    depths: Sequence[Params]
    max_rate_divisor: float

    def _fit_with_validation(self, booster: Any, rows: WeightedRows, validation_mask: np.ndarray) -> Any:
        candidates = [_configure_booster(booster, params) for params in self.depths]
        results = [self._fit_until_stopped(clone(candidate), rows, validation_mask) for candidate in candidates]
        best_indices = np.argsort([result.loss for result in results], kind="stable")[:BAGGED_DEPTH_COUNT]
        class_count = len(np.unique(rows.y)) if is_classifier(booster) else 0
        trees_per_round = class_count if class_count > 2 else 1

        bags = []
        for bag_index, index in enumerate(np.resize(best_indices, self.bag_count)):
            bag = self._create_bag(candidates[index], results[index].round_count, trees_per_round)
            bags.append((f"bag{bag_index}", bag.set_params(random_state=(booster.random_state or 0) + bag_index)))
        average = VotingClassifier(bags, voting="soft") if is_classifier(booster) else VotingRegressor(bags)
        return _fit_on_all_rows(average, rows)

    def _create_bag(self, booster: Any, round_count: int, trees_per_round: int) -> Any:
        """Return an unfitted copy of `booster`, which has stopped after `round_count`, with smaller and more steps."""
        bag_round_count = BAG_LENGTH_FACTOR * _apply_min_length(booster, round_count)
        rate_divisor = float(np.clip(MAX_BAG_TREE_COUNT / trees_per_round / bag_round_count, 1, self.max_rate_divisor))
        params = {
            "n_estimators": round(bag_round_count * rate_divisor),
            "learning_rate": booster.learning_rate / rate_divisor,
        }
        return _configure_booster(booster, params)


def _apply_min_length(booster: Any, round_count: int) -> int:
    min_round_count = math.ceil(MIN_LENGTH / booster.learning_rate)
    return int(min(max(round_count, min_round_count), booster.n_estimators))


def _configure_booster(booster: Any, params: Params) -> Any:
    return clone(booster).set_params(**params)


def _fit_on_all_rows(estimator: Any, rows: WeightedRows) -> Any:
    return estimator.fit(rows.X, rows.y, sample_weight=rows.sample_weight)

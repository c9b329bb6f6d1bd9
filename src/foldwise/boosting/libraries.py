"""What differs between the boosting libraries: parameter names, and the calls that stop early and explain."""

import math
import pkgutil
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import compute_sample_weight

from foldwise.utils.params import Params
from foldwise.utils.weights import take_weights

STOPPING_ROUNDS = 40
DEFAULT_BIN_COUNT = 255


class WeightedRows(NamedTuple):
    """Encoded rows, their target, and their weights."""

    X: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None

    def select_rows(self, mask: np.ndarray) -> WeightedRows:
        """Return the rows that `mask` marks."""
        return WeightedRows(self.X[mask], self.y[mask], take_weights(self.sample_weight, mask))


class StoppingResult(NamedTuple):
    """The number of boosting rounds that minimizes the validation loss, and that loss."""

    round_count: int
    loss: float


class BoostingLibrary:
    """Base class of the libraries' adapters.

    Attributes
    ----------
    defaults : dict
        The parameters for a large table that do not depend on its size.
    bag_defaults : dict
        Those that a bagged booster has in addition.
    max_learning_rate : float
        The limit up to which many classes raise the learning rate.
    """

    defaults: ClassVar[Params]
    bag_defaults: ClassVar[Params]
    max_learning_rate: ClassVar[float]

    def supports_params(self, params: Params) -> bool:
        """Return whether a booster with the user's `params` can stop early on the loss of its objective."""
        raise NotImplementedError

    def get_depth_params(self, leaf_count: int) -> Params:
        """Return the parameters for trees of about `leaf_count` leaves."""
        raise NotImplementedError

    def get_many_class_params(self, class_factor: float) -> Params:
        """Return the parameters that suit the few rows of each class, for a `class_factor` above 1."""
        raise NotImplementedError

    def get_category_params(self, nominal_indices: Sequence[int]) -> Params:
        """Return the parameters that make the dimensions at `nominal_indices` categories."""
        return {}

    def fit_until_stopped(
        self, booster: Any, training: WeightedRows, validation: WeightedRows, stopping_rounds: int
    ) -> StoppingResult:
        """Fit `booster`, so that it predicts with the rounds up to that of the lowest loss on `validation`."""
        raise NotImplementedError

    def predict_contributions(self, booster: Any, X: np.ndarray) -> np.ndarray:
        """Return TreeSHAP values: for each row and each output in turn, those of the dimensions and then the bias."""
        raise NotImplementedError


class LightGBM(BoostingLibrary):
    """The adapter of `LGBMClassifier` and `LGBMRegressor`."""

    defaults: ClassVar[Params] = {
        "encoding": "ordinal",
        "colsample_bytree": 0.5,
        "min_child_samples": 10,
        "min_split_gain": 0,
    }
    bag_defaults: ClassVar[Params] = {"max_bin": 1023, "subsample": 0.85, "subsample_freq": 1}
    max_learning_rate: ClassVar[float] = 0.3

    def supports_params(self, params: Params) -> bool:
        """Exclude DART and forests, a choice of `metric`, and sampling by class."""
        excluded_names = {"metric", "pos_bagging_fraction", "neg_bagging_fraction"}
        return params.get("boosting_type", "gbdt") == "gbdt" and excluded_names.isdisjoint(params)

    def get_depth_params(self, leaf_count: int) -> Params:
        """Return `num_leaves`."""
        return {"num_leaves": leaf_count}

    def get_many_class_params(self, class_factor: float) -> Params:
        """Return fewer bins, and a minimum Hessian, which stops the splits of a class that is already separated."""
        return {"max_bin": _count_bins(class_factor), "min_child_weight": round(0.5 - 0.5 / class_factor, 2)}

    def get_category_params(self, nominal_indices: Sequence[int]) -> Params:
        """Return the one alias of `categorical_feature` that the constructor accepts without a warning."""
        return {"categorical_column": list(nominal_indices)} if nominal_indices else {}

    def fit_until_stopped(
        self, booster: Any, training: WeightedRows, validation: WeightedRows, stopping_rounds: int
    ) -> StoppingResult:
        """Stop through the parameter `early_stopping_round`."""
        booster.set_params(early_stopping_round=stopping_rounds)
        booster.fit(
            training.X,
            training.y,
            sample_weight=training.sample_weight,
            eval_X=validation.X,
            eval_y=validation.y,
            eval_sample_weight=[_weight_classes(booster.get_params(), validation)],
        )
        return _find_best_round(booster.evals_result_)

    def predict_contributions(self, booster: Any, X: np.ndarray) -> np.ndarray:
        """Predict with `pred_contrib`."""
        return np.asarray(booster.predict(X, pred_contrib=True))


class XGBoost(BoostingLibrary):
    """The adapter of `XGBClassifier` and `XGBRegressor`."""

    defaults: ClassVar[Params] = {"reg_lambda": 10, "reg_alpha": 1}
    bag_defaults: ClassVar[Params] = {"max_bin": 512, "subsample": 0.85}
    max_learning_rate: ClassVar[float] = 0.6  # Its softmax has twice the Hessian, and so takes half the step.

    def supports_params(self, params: Params) -> bool:
        """Exclude DART and linear boosters, and a choice of `eval_metric`."""
        return params.get("booster", "gbtree") == "gbtree" and "eval_metric" not in params

    def get_depth_params(self, leaf_count: int) -> Params:
        """Return `max_depth`."""
        return {"max_depth": math.ceil(math.log2(leaf_count))}

    def get_many_class_params(self, class_factor: float) -> Params:
        """Return fewer bins, and a lower L2 penalty, without which a rare class takes many rounds."""
        reg_lambda = round(self.defaults["reg_lambda"] / class_factor**0.5, 1)
        return {"max_bin": _count_bins(class_factor), "reg_lambda": reg_lambda}

    def fit_until_stopped(
        self, booster: Any, training: WeightedRows, validation: WeightedRows, stopping_rounds: int
    ) -> StoppingResult:
        """Stop through the parameter `early_stopping_rounds`. Predictions then use only the rounds up to the best."""
        booster.set_params(early_stopping_rounds=stopping_rounds)
        booster.fit(
            training.X,
            training.y,
            sample_weight=training.sample_weight,
            eval_set=[(validation.X, validation.y)],
            sample_weight_eval_set=[_weight_classes(booster.get_params(), validation)],
            verbose=False,
        )
        return _find_best_round(booster.evals_result_)

    def predict_contributions(self, booster: Any, X: np.ndarray) -> np.ndarray:
        """Predict with `pred_contribs`, which only the native booster has, up to the best round."""
        # An import statement would add XGBoost's version to the cache keys of all other models.
        create_matrix = pkgutil.resolve_name("xgboost:DMatrix")
        matrix = create_matrix(X, missing=booster.missing, feature_types=booster.feature_types, nthread=booster.n_jobs)
        trees = booster.get_booster()
        round_count = getattr(trees, "best_iteration", trees.num_boosted_rounds() - 1) + 1
        return np.asarray(trees.predict(matrix, pred_contribs=True, iteration_range=(0, round_count)))


LIBRARIES: dict[str | None, BoostingLibrary] = {"lightgbm": LightGBM(), "xgboost": XGBoost()}


def _count_bins(class_factor: float) -> int:
    return round(DEFAULT_BIN_COUNT / class_factor**0.5)


def _find_best_round(losses_by_set: dict[str, dict[str, list[float]]]) -> StoppingResult:
    """Read a booster's `evals_result_`, which has one validation set and one metric."""
    [losses_by_metric] = losses_by_set.values()
    [losses] = losses_by_metric.values()
    return StoppingResult(round_count=int(np.argmin(losses)) + 1, loss=float(min(losses)))


def _weight_classes(params: Params, rows: WeightedRows) -> np.ndarray:
    """Return the weights of `rows` times the class weights in `params`, which the libraries apply only in training.

    On unweighted rows, the loss of a class-weighted booster would be lowest after its first rounds.
    """
    weights = np.ones(len(rows.y)) if rows.sample_weight is None else rows.sample_weight.astype(float)
    class_weight = "balanced" if params.get("is_unbalance") else params.get("class_weight")
    if class_weight is not None:
        weights *= compute_sample_weight(class_weight, rows.y)
    return np.where(rows.y == 1, weights * (params.get("scale_pos_weight") or 1), weights)

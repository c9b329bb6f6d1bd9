"""Regression meta-estimators: input encoding for any regressor, a log-transformed target, and the hurdle model."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field
from scipy.stats import skew
from sklearn.base import RegressorMixin

from foldwise.errors import InputError, NotApplicableError
from foldwise.features.numeric import get_observed_values
from foldwise.features.row_metadata import WEIGHT_COLUMN, combine_weights, copy_row_metadata, get_row_metadata
from foldwise.steps.base.fitting import clone_estimator, fit_weighted, predict_class_probabilities, take_rows
from foldwise.steps.base.model import BaseEncodedModel, TableModel
from foldwise.steps.base.objectives import has_log_link, needs_raw_target, scale_base_score
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.validation import validate_matrix, validate_numeric_target, validate_sample_weight
from foldwise.utils.binning import compute_quantile_strata
from foldwise.utils.weights import compute_weighted_std, take_weights

# The quantile bins of the target by which `max_rows` stratifies.
MAX_STRATUM_COUNT = 10
MIN_STRATUM_SIZE = 25

MIN_SKEWNESS = 1.0
MIN_RELATIVE_RANGE = 1e-9  # below it the values are constant up to rounding, and their skewness is meaningless
MEDIAN_TO_OFFSET_RATIO = 10
LOWER_TO_UPPER_MARGIN_RATIO = 10

MIN_HURDLE_FRACTION = 0.05  # minimum fraction of the rows on each side of the hurdle

SCALED_TARGET_DECIMALS = 10


def round_scaled_target(y_scaled: np.ndarray) -> np.ndarray:
    """Remove the floating-point error of scaling, which depends on the unit and breaks a tree's ties between splits."""
    return y_scaled.round(SCALED_TARGET_DECIMALS)


def _compute_clip_bounds(values: np.ndarray, tail_fraction: float) -> np.ndarray:
    """Return two quantiles of the distinct values, so that a sparse or discrete column keeps its range."""
    distinct_values = np.unique(get_observed_values(values))
    lower_bound = np.quantile(distinct_values, tail_fraction, method="lower")
    upper_bound = np.quantile(distinct_values, 1 - tail_fraction, method="higher")
    return np.array([lower_bound, upper_bound])


@declare_parameters(kw_only=False)
class EncodedRegressor(RegressorMixin, BaseEncodedModel):
    """Fit any regressor on scaled numbers and encoded categories.

    Parameters
    ----------
    estimator : regressor
        The regressor.
    encoding : {"one_hot", "ordinal"}, default="one_hot"
        Encoding of the nominal features.
    scaling : {"standard", "centred", "none"}, default="standard"
        "standard" clips outliers and standardizes the numeric features. "centred" also centers the one-hot indicators.
        "none" is for trees.
    as_frame : bool, default=False
        Whether `estimator` receives a typed DataFrame, without scaling or encoding.
    max_rows : int, default=None
        A larger training set is reduced to a sample, stratified by target quantiles. None or 0 uses all rows.
    random_state : int, default=None
        Seed of that sample.
    scale_target : bool, default=False
        Whether to standardize the target, so that the hyperparameters of `estimator` suit any unit. An objective
        that depends on the unit, such as `mape` or a callable, still gets the raw target.
    clip_share : float, default=0
        Fraction of the distinct training values, at most 0.5, to clip in each tail of the features and of the
        predictions. It keeps a linear model from extrapolating on an outlier.
    monotone : dict, default=None
        By feature name, 1 or -1: the direction in which the prediction changes with the feature.
    early_stopping : EarlyStopping, default=None
        Fits a LightGBM or XGBoost `estimator` with as many rounds as a validation set supports.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone of `estimator`.
    target_shift_, target_scale_ : float
        `estimator_` is fitted on `(y - target_shift_) / target_scale_`.
    feature_bounds_ : ndarray of shape (2, n_features)
        Lower and upper clipping bound of each feature.
    prediction_bounds_ : ndarray of shape (2,)
        Lower and upper clipping bound of the predictions.
    numeric_encoder_ : NumericEncoder
        Scales and encodes the features.
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from foldwise.steps.regressors import EncodedRegressor
    >>> X = pd.DataFrame({"rooms": [1, 2, 1, 2], "area": ["north", "north", "south", "south"]})
    >>> model = EncodedRegressor(LinearRegression(), scale_target=True).fit(X, [100, 200, 150, 250])
    >>> model.predict(pd.DataFrame({"rooms": [3], "area": ["south"]})).round()
    array([350.])
    """

    scale_target: bool = False
    clip_share: Annotated[float, Field(ge=0, le=0.5)] = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the encoding and a clone of `estimator`."""
        self._validate_params()
        matrix = validate_matrix(self, X, reset=True)
        y = validate_numeric_target(matrix, y)
        sample_weight = validate_sample_weight(matrix, sample_weight)

        self.target_scale_ = 1.0
        self.target_shift_ = 0.0
        estimator = clone_estimator(self.estimator)
        is_scaled = self.scale_target and not needs_raw_target(estimator)
        if is_scaled:
            weights = combine_weights(X, sample_weight)
            self.target_scale_ = compute_weighted_std(y, weights) if np.ptp(y) else 1.0
            # Trees need no centering, and a log link rejects negative targets.
            if self.scaling != "none" and not has_log_link(estimator):
                self.target_shift_ = float(np.average(y, weights=weights))
            scale_base_score(estimator, shift=self.target_shift_, scale=self.target_scale_)

        self.feature_bounds_ = np.full((2, matrix.shape[1]), [[-np.inf], [np.inf]])
        self.prediction_bounds_ = np.array([-np.inf, np.inf])
        if self.clip_share:
            self.feature_bounds_ = np.array([_compute_clip_bounds(column, self.clip_share) for column in matrix.T]).T
            self.prediction_bounds_ = _compute_clip_bounds(y, self.clip_share)
            matrix = matrix.clip(*self.feature_bounds_)

        y_scaled = (y - self.target_shift_) / self.target_scale_
        if is_scaled:
            y_scaled = round_scaled_target(y_scaled)
        strata = compute_quantile_strata(y, max_bin_count=MAX_STRATUM_COUNT, min_bin_size=MIN_STRATUM_SIZE)
        self._fit_encoded(estimator, X, matrix, y_scaled, sample_weight, strata=strata)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target, in its original unit."""
        inputs = self.encode_inputs(X)
        y_scaled = np.asarray(self.estimator_.predict(inputs), float).ravel()
        y_pred = y_scaled * self.target_scale_ + self.target_shift_
        if not np.isfinite(y_pred).all():
            raise InputError(f"{type(self.estimator_).__name__} returned non-finite predictions.")
        return y_pred.clip(*self.prediction_bounds_)

    def align_shap_values(self, values: np.ndarray, unit: str, n_outputs: int) -> tuple[np.ndarray, str]:
        """Return a single output, in the original unit of the target."""
        return values.reshape(*values.shape[:2], 1) * self.target_scale_, "units"

    def _encode_matrix(self, matrix: np.ndarray) -> Any:
        return super()._encode_matrix(matrix.clip(*self.feature_bounds_))


def _is_skewed_non_negative(values: np.ndarray) -> bool:
    if values.min() < 0 or np.ptp(values) <= MIN_RELATIVE_RANGE * values.max():
        return False
    return bool(skew(values) >= MIN_SKEWNESS)


def _compute_log_offset(values: np.ndarray) -> float:
    """Return the constant to add before taking logarithms, which is 0 unless `values` has zeros."""
    if values.min() > 0:
        return 0.0
    return float(np.median(values[values > 0])) / MEDIAN_TO_OFFSET_RATIO


class LogTransform(NamedTuple):
    """Parameters of the map `log(max(value, minimum) + offset)`."""

    minimum: float
    offset: float


@declare_parameters(kw_only=False)
class LogTarget(RegressorMixin, TableModel):
    """Fit a regressor on the logarithm of a skewed, non-negative target, and predict in the original unit.

    Skewed, non-negative features are log-transformed too. Otherwise the predictions of a linear model would grow
    exponentially in them. For any other target `fit` raises `NotApplicableError`.

    Parameters
    ----------
    estimator : regressor, default=None
        The regressor. It must be set before `fit`.

    Attributes
    ----------
    estimator_ : regressor
        The clone of `estimator`, fitted on `log((y + offset_) / scale_)`.
    offset_ : float
        Constant that is added to a target with zeros; otherwise 0.
    scale_ : float
        The minimum of `y + offset_`, so that the logarithms do not depend on the unit of the target.
    log_bounds_ : tuple of float
        Lower and upper clipping bound of the predictions of `estimator_`.
    bias_correction_ : float
        Factor that makes the mean training prediction equal the mean target.
    feature_transforms_ : dict of int to LogTransform
        Transform of each log-transformed feature, by feature index.
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LinearRegression
    >>> from foldwise.steps.regressors import LogTarget
    >>> X = np.arange(10.0)[:, None]
    >>> model = LogTarget(LinearRegression()).fit(X, 2 ** X.ravel())
    >>> model.predict([[3], [8]]).round()
    array([  8., 256.])
    """

    estimator: Any = None

    shap_unit: ClassVar[str] = "logarithm"

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of `estimator` on the log-transformed data."""
        self._validate_params()
        matrix = validate_matrix(self, X, reset=True)
        y = validate_numeric_target(matrix, y)
        if not _is_skewed_non_negative(y):
            raise NotApplicableError(
                f"the log scale requires a skewed, non-negative target (minimum skewness {MIN_SKEWNESS:g})"
            )
        self.feature_transforms_ = self._fit_feature_transforms(matrix)
        self.offset_ = _compute_log_offset(y)
        self.scale_ = float(y.min() + self.offset_)
        y_log = np.log((y + self.offset_) / self.scale_)
        # Exponentiation would amplify an outlying prediction of a linear model, above all a high one.
        margin = y_log.std()
        self.log_bounds_ = (y_log.min() - margin, y_log.max() + margin / LOWER_TO_UPPER_MARGIN_RATIO)
        self.estimator_ = clone_estimator(self.estimator).fit(self.transform_inputs(X), y_log)
        # The exponential of the mean logarithm underestimates the mean.
        weights = get_row_metadata(X, WEIGHT_COLUMN)
        mean_prediction = np.average(self._predict_uncorrected(X), weights=weights)
        self.bias_correction_ = float((np.average(y, weights=weights) + self.offset_) / mean_prediction)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target, in its original unit."""
        y_uncorrected = self._predict_uncorrected(X)
        return np.asarray((self.bias_correction_ * y_uncorrected - self.offset_).clip(0))

    def transform_inputs(self, X: Any) -> Any:
        """Return `X` as the inner estimator receives it, with the skewed features log-transformed."""
        matrix = validate_matrix(self, X, reset=False).copy()
        for index, (minimum, offset) in self.feature_transforms_.items():
            matrix[:, index] = np.log(matrix[:, index].clip(minimum) + offset)
        return copy_row_metadata(X, self.schema_.wrap_like(matrix, X))

    def _fit_feature_transforms(self, matrix: np.ndarray) -> dict[int, LogTransform]:
        transforms = {}
        for index, feature in enumerate(self.schema_.features):
            if feature.is_categorical:
                continue
            values = get_observed_values(matrix[:, index])
            if _is_skewed_non_negative(values):
                transforms[index] = LogTransform(minimum=values.min(), offset=_compute_log_offset(values))
        return transforms

    def _predict_uncorrected(self, X: Any) -> np.ndarray:
        """Predict `y + offset_`, without the bias correction."""
        inputs = self.transform_inputs(X)
        y_log = np.asarray(self.estimator_.predict(inputs), float).clip(*self.log_bounds_)
        return np.asarray(self.scale_ * np.exp(y_log))


@declare_parameters(kw_only=False)
class HurdleRegressor(RegressorMixin, TableModel):
    """Model a target with a point mass, such as a cost that is often 0, by a classifier and a regressor.

    Unless more than 5% of the training rows lie on each side of the hurdle, `reason` alone models all rows.

    Parameters
    ----------
    gate : classifier
        Predicts the probability that the target differs from `negative`.
    reason : regressor
        Predicts the target of such a row. It is fitted on those rows only.
    negative : float, default=None
        Location of the point mass. None means the most frequent value.

    Attributes
    ----------
    gate_ : classifier
        The fitted clone of `gate`.
    reason_ : regressor
        The fitted clone of `reason`.
    negative_ : float
        Location of the point mass.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from foldwise.steps.regressors import HurdleRegressor
    >>> model = HurdleRegressor(gate=DecisionTreeClassifier(), reason=LinearRegression())
    >>> model.fit([[1], [2], [5], [6]], [0, 0, 50, 60]).predict([[1], [7]]).round()
    array([ 0., 70.])
    """

    gate: Any
    reason: Any
    negative: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit clones of `gate` and `reason`."""
        self._validate_params()
        X = self._validate_input(X, reset=True)
        y = validate_numeric_target(X, y)
        sample_weight = validate_sample_weight(X, sample_weight)
        if self.negative is None:
            values, counts = np.unique(y, return_counts=True)
            self.negative_ = float(values[counts.argmax()])
        else:
            self.negative_ = float(self.negative)

        is_positive = y != self.negative_
        has_hurdle = MIN_HURDLE_FRACTION < is_positive.mean() < 1 - MIN_HURDLE_FRACTION
        if not has_hurdle:
            is_positive[:] = True
        self.gate_ = fit_weighted(clone_estimator(self.gate), X, is_positive.astype(int), sample_weight)
        indices = np.flatnonzero(is_positive)
        self.reason_ = fit_weighted(
            clone_estimator(self.reason), take_rows(X, indices), y[indices], take_weights(sample_weight, indices)
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the expected value of the target over both sides of the hurdle."""
        X = self._validate_input(X, reset=False)
        negative_probability, positive_probability = predict_class_probabilities(self.gate_, X, np.arange(2)).T
        return np.asarray(negative_probability * self.negative_ + positive_probability * self.reason_.predict(X))

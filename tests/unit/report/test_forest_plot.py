import pytest

from foldwise.comparison.differences import Criterion, PairedComparison, ScoreDifference
from foldwise.comparison.marginal_means import MarginalMean, Standing
from foldwise.report.forest_plot import DifferenceAxis, describe_standing, sum_component_weights

MACRO_F1 = Criterion(name="macro_f1", title="macro F1", margin=0.01)
LOG_LOSS = Criterion(name="log_loss", title="log loss", margin=0.01)


def make_mean(standing, log_loss_difference):
    """Return `knn`, which leads `mean` insignificantly in macro F1 and trails it in log loss."""
    differences = [
        ScoreDifference("knn", "mean", MACRO_F1, value=0.005, half_width=0.02),
        ScoreDifference("mean", "knn", LOG_LOSS, value=log_loss_difference, half_width=0.02),
    ]
    return MarginalMean("imputer", "knn", [], {}, standing, PairedComparison(differences, axis="imputer"))


def test_significant_difference_is_drawn_only_in_the_deciding_metric():
    mean = make_mean(Standing.WORSE, 0.05)
    log_loss_axis = DifferenceAxis(LOG_LOSS, [mean])
    interval = log_loss_axis.build_interval(mean)
    assert DifferenceAxis(MACRO_F1, [mean]).build_interval(mean) is None
    # The axis spans -0.07 to 0.01 within a padding of 4%.
    assert (interval.low, interval.value, interval.high) == pytest.approx((0.04, 0.27, 0.5))
    assert log_loss_axis.build_scale().zero == pytest.approx(0.845)
    assert describe_standing(mean) == "worse by 0.050 in log loss"


def test_inconclusive_difference_is_drawn_in_every_metric():
    mean = make_mean(Standing.INCONCLUSIVE, 0.01)
    assert all(DifferenceAxis(criterion, [mean]).build_interval(mean) for criterion in (MACRO_F1, LOG_LOSS))
    assert describe_standing(mean) == "inconclusive"


def test_component_weight_is_the_sum_over_its_pipelines():
    weights = {"knn/none/logistic": 0.25, "knn/smote/xgboost": 0.25, "pairs/mean/none/logistic": 0.5}
    assert sum_component_weights(weights, "model") == {"logistic": 0.75, "xgboost": 0.25}

import copy

import pytest

from foldwise.errors import InputError
from foldwise.metrics.classification import ACCURACY, LOG_LOSS, MACRO_F1, ROC_AUC
from foldwise.metrics.collection import MetricCollection

METRICS = MetricCollection(
    task_name="classification",
    standard=(MACRO_F1, LOG_LOSS),
    optional=(ACCURACY,),
    displayed_names=("log_loss",),
    secondary_criteria=(LOG_LOSS,),
    signal_metrics=(ROC_AUC,),
)


def test_an_optional_metric_can_be_selected():
    assert METRICS.get_metric("accuracy") is ACCURACY


def test_an_unknown_metric_is_rejected_with_a_suggestion():
    with pytest.raises(InputError, match=r"'logloss' is not allowed with `task: classification`.*mean 'log_loss'"):
        METRICS.get_metric("logloss")


def test_the_primary_metric_replaces_the_standard_one_or_is_appended():
    variant = copy.replace(MACRO_F1, title="variant")
    assert METRICS.list_reported(variant) == [variant, LOG_LOSS]
    assert METRICS.list_reported(ACCURACY) == [MACRO_F1, LOG_LOSS, ACCURACY]


def test_no_metric_is_compared_twice():
    assert METRICS.list_compared(MACRO_F1) == [MACRO_F1, LOG_LOSS]
    assert METRICS.list_compared(LOG_LOSS) == [LOG_LOSS]

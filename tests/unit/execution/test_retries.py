"""The retry counts of failed fits."""

import pytest

from foldwise.errors import OVER_BUDGET, Failure
from foldwise.execution.retries import RetryCounter, describe_retry

CRASH = Failure("crashed", transient=True)
TIMEOUT = Failure("timed out", timed_out=True)
PERMANENT_FAILURE = Failure("invalid")


@pytest.mark.parametrize(
    ("failure", "next_time_limit", "expected_count"),
    [(CRASH, 10, 1), (PERMANENT_FAILURE, 20, 0), (TIMEOUT, 10, 0), (TIMEOUT, 20, 1)],
)
def test_count_of_the_next_run(failure, next_time_limit, expected_count):
    counter = RetryCounter(time_limit=10)
    counter.record_failure("job", failure)
    assert counter.get_count("job") == 0
    assert RetryCounter(time_limit=next_time_limit).get_count("job") == expected_count


def test_saved_count_is_kept_when_the_time_limit_is_lowered_again():
    RetryCounter(time_limit=10).record_failure("job", TIMEOUT)
    RetryCounter(time_limit=20).save_counts()
    assert RetryCounter(time_limit=10).get_count("job") == 1


@pytest.mark.parametrize(
    ("failure", "expected_text"),
    [
        (CRASH, "The next run retries it."),
        (TIMEOUT, "It is retried when `time_limit` is raised."),
        (PERMANENT_FAILURE, ""),
    ],
)
def test_describe_retry(failure, expected_text):
    assert describe_retry(failure) == expected_text


@pytest.mark.parametrize(
    ("next_time_limit", "next_time_budget", "expected_count"), [(10, 60, 0), (20, 30, 0), (10, 61, 1), (10, None, 1)]
)
def test_left_out_job_is_retried_with_a_larger_time_budget(next_time_limit, next_time_budget, expected_count):
    RetryCounter(time_limit=10, time_budget=60).record_failure("job", OVER_BUDGET)
    assert RetryCounter(next_time_limit, next_time_budget).get_count("job") == expected_count

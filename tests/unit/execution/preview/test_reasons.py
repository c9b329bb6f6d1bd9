from types import SimpleNamespace

import pytest

from foldwise.execution.freshness import FreshnessCheck, format_result_key
from foldwise.execution.job_graph import JobId
from foldwise.execution.preview.reasons import describe_result_state
from foldwise.execution.result_keys import record_result_key
from foldwise.execution.schedule import Schedule

JOB = JobId("split", ())


@pytest.mark.parametrize(
    ("result_key", "planned_key", "retry_count", "expected"),
    [
        (None, "new", 0, ["There are no results yet."]),
        ("old", "old", 0, ["Some results are absent or outdated, as after a partial run or an upgrade of foldwise."]),
        ("old", "new", 0, ["The last run has not finished 1 job."]),
        ("new", "new", 1, ["Retrying 1 job that failed or ran out of time."]),
        ("new", "new", 0, ["Missing: folds.pkl."]),
    ],
)
def test_the_state_of_a_result_gives_the_reason(result_key, planned_key, retry_count, expected):
    if result_key:
        record_result_key(JOB.name, format_result_key(result_key, 0))
    freshness = FreshnessCheck(
        SimpleNamespace(compute_key=lambda job: "new"), SimpleNamespace(get_count=lambda job_name: retry_count)
    )
    schedule = Schedule(
        outputs_by_job={JOB: ["folds.pkl"]}, forced_jobs=set(), custom_rules=[], core_count=1, is_dry_run=True
    )
    reasons = describe_result_state(
        schedule, freshness, keys={JOB: "new"}, last_planned_keys={JOB.name: planned_key}, has_changes=False
    )
    assert reasons == expected

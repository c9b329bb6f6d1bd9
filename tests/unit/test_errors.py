import pickle

from foldwise.errors import Failure, JobFailedError


def test_reason_without_log_is_unchanged():
    assert Failure("no rows").format_reason() == "no rows"


def test_serialized_failure_has_stored_keys_and_log_path():
    failure = Failure("no rows", not_applicable=True, log_path="a.log")
    expected = {"reason": "no rows (log: a.log)", "transient": False, "unsuited": True, "timed_out": False}
    assert failure.to_dict() == expected


def test_job_failed_error_keeps_its_fields_when_pickled():
    failure = Failure("crash", transient=True)
    restored = pickle.loads(pickle.dumps(JobFailedError(failure, inherited=True)))
    assert restored.failure == failure
    assert restored.inherited

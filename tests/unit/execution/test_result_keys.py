from foldwise import paths
from foldwise.execution.result_keys import (
    compact_result_keys,
    invalidate_result_key,
    read_result_keys,
    record_result_key,
)


def test_last_key_of_a_job_counts_and_an_unfinished_job_has_none():
    record_result_key("merge", "old")
    record_result_key("split", "old")
    record_result_key("merge", "new")
    invalidate_result_key("split")
    assert read_result_keys() == {"merge": "new"}
    compact_result_keys()
    assert paths.RESULT_KEYS_FILE.read_text() == "merge\tnew\n"

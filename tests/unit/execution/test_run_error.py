"""The recorded error of a run."""

from pathlib import Path

import pytest

from foldwise.execution.run_error import clear_run_error, exit_with_error, read_run_error, write_run_error


def test_error_is_read_until_it_is_cleared(project_directory):
    write_run_error("first line\n\nsecond line")
    assert read_run_error(project_directory) == "first line\n\nsecond line"
    clear_run_error(project_directory)
    assert read_run_error(project_directory) is None


def test_exit_records_and_prints_the_message_without_credentials():
    with pytest.raises(SystemExit) as exit_info:
        exit_with_error("http://user:secret@localhost/ is unreachable")
    assert exit_info.value.code == "Error: http://localhost/ is unreachable"
    assert read_run_error() == "http://localhost/ is unreachable"


def test_unwritable_state_directory_does_not_hide_the_error():
    Path(".snakemake").touch()
    with pytest.raises(SystemExit, match="Error: disk full"):
        exit_with_error("disk full")

"""The terminal output of a run, when standard error is not a terminal."""

import pytest

from foldwise.execution.messages import Message, Severity
from foldwise.execution.terminal import Terminal


def test_duplicate_message_is_printed_once(capsys):
    terminal = Terminal()
    terminal.show_message(Message("text"))
    terminal.show_message(Message("text"))
    assert capsys.readouterr().err == "text\n"


def test_progress_is_printed_once_per_tenth(capsys):
    terminal = Terminal()
    for finished_count in range(1, 101):
        terminal.show_progress(finished_count, 100)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 10
    assert lines[0].startswith("[###                           ] 10 of 100 jobs")


@pytest.mark.parametrize(("finished_count", "expected_alerts"), [(5, []), (6, ["ERROR", "ALERT"])])
def test_alerts_and_errors_are_repeated_after_a_long_run(finished_count, expected_alerts):
    terminal = Terminal()
    for severity in Severity:
        terminal.show_message(Message(severity.name, severity))
    terminal.show_progress(finished_count, 10)
    assert terminal.list_scrolled_alerts() == expected_alerts

"""The terminal output of a run: a progress bar and messages, written to standard error."""

import sys
import threading
import time
from collections.abc import Iterable

from foldwise.execution.messages import Message, Severity

PROGRESS_BAR_WIDTH = 30
# When standard error is not a terminal, the progress bar is printed once per step.
PROGRESS_STEP_COUNT = 10
# After this many progress lines, earlier messages may have scrolled out of view.
MAX_STEPS_WITHOUT_REPEAT = 5
CLEAR_LINE = "\r\x1b[K"


class Terminal:
    """Thread-safe output of progress and messages."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start_time = time.monotonic()
        self._is_interactive = sys.stderr.isatty()
        self._printed_step = 0
        self._printed_messages: dict[str, Message] = {}

    def show_message(self, message: Message) -> None:
        """Print `message` unless its text was already printed, as when every fold of a pipeline fails alike."""
        if message.text not in self._printed_messages:
            self._printed_messages[message.text] = message
            self._write_text(message.text)

    def show_progress(self, finished_count: int, total_count: int) -> None:
        """Update the progress bar with the number of finished jobs."""
        bar = "#" * (PROGRESS_BAR_WIDTH * finished_count // total_count)
        elapsed_seconds = time.monotonic() - self._start_time
        line = f"[{bar:<{PROGRESS_BAR_WIDTH}}] {finished_count} of {total_count} jobs, {elapsed_seconds:.0f} s"
        step = PROGRESS_STEP_COUNT * finished_count // total_count
        if self._is_interactive:
            self._write_text(line, end="\n" if finished_count == total_count else "")
        elif step > self._printed_step:
            self._printed_step = step
            self._write_text(line)

    def list_scrolled_alerts(self) -> list[str]:
        """Return the printed alerts and errors, errors first, if they may have scrolled out of view."""
        if self._printed_step <= MAX_STEPS_WITHOUT_REPEAT:
            return []
        messages = sorted(self._printed_messages.values(), key=lambda message: -message.severity)
        return [message.text for message in messages if message.severity >= Severity.ALERT]

    def show_summary(self, lines: Iterable[str]) -> None:
        """Print the closing `lines` after an empty one."""
        self._write_text("\n".join(["", *lines]).rstrip())

    def _write_text(self, text: str, *, end: str = "\n") -> None:
        prefix = CLEAR_LINE if self._is_interactive else ""
        with self._lock:
            sys.stderr.write(f"{prefix}{text}{end}")
            sys.stderr.flush()

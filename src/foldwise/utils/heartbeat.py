"""The signal with which a worker process restarts its timeout, so that `time_limit` applies to each fit of a job."""

from collections.abc import Callable
from pathlib import Path

# The file whose modification time the parent process watches. It is None outside a call that has a timeout.
_heartbeat_file: Path | None = None


def restart_timeout() -> None:
    """Give the current call its whole timeout again. Call this before each fit."""
    if _heartbeat_file is not None:
        _heartbeat_file.touch()


def call_with_heartbeat[Argument, Result](
    function: Callable[[Argument], Result], argument: Argument, heartbeat_file: Path
) -> Result:
    """Return `function(argument)`, during which `restart_timeout` touches `heartbeat_file`."""
    global _heartbeat_file
    _heartbeat_file = heartbeat_file
    try:
        return function(argument)
    finally:
        _heartbeat_file = None

"""Interrupting a call in a worker process without killing the process, whose imports would have to be repeated."""

import signal
import traceback
from collections.abc import Callable
from types import FrameType

from foldwise.errors import OVER_BUDGET, JobFailedError

# The alarm repeats, since an exception is lost if it is raised in a destructor or in a callback from C.
REPEAT_SECONDS = 0.05
IMPORT_SYSTEM_FILE = "<frozen importlib._bootstrap>"


class _Interrupt(BaseException):
    """Unwinds the call. Libraries catch Exception, and some return a partial fit after a KeyboardInterrupt."""


def call_with_interrupt[Argument, Result](
    function: Callable[[Argument], Result], seconds: float, argument: Argument
) -> Result:
    """Return `function(argument)`, or raise JobFailedError with `OVER_BUDGET` once it has taken `seconds`.

    Python handles the signal between two statements, so a long call into C is not interrupted.
    """
    is_running = True

    def handle_alarm(signal_number: int, frame: FrameType | None) -> None:
        # An interrupted import would leave a partial module to the worker's later jobs.
        if is_running and not _is_importing(frame):
            raise _Interrupt

    signal.signal(signal.SIGALRM, handle_alarm)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, REPEAT_SECONDS)
            return function(argument)
        finally:
            is_running = False
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Interrupt:
        raise JobFailedError(OVER_BUDGET) from None


def _is_importing(frame: FrameType | None) -> bool:
    return any(caller.f_code.co_filename == IMPORT_SYSTEM_FILE for caller, _ in traceback.walk_stack(frame))

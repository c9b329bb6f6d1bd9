"""The files through which the main process and its cluster jobs communicate.

A cluster job reads the config, the data and the code again, possibly long after it was submitted. Its terminal output
goes to a log that the executor may delete. Without `--force-use-threads`, a local job has its own process too.
"""

import time
import uuid
from collections.abc import Mapping
from contextlib import suppress

from foldwise import paths
from foldwise.errors import InputError
from foldwise.execution.messages import Message, Severity
from foldwise.utils.files import read_json, write_json
from foldwise.utils.records import Record

RUN_PLAN_FILE = paths.STATE_DIRECTORY / "plan.json"
MESSAGES_DIRECTORY = paths.STATE_DIRECTORY / "messages"


class RunPlan(Record):
    """What the main process has decided before it executes any job.

    Attributes
    ----------
    keys_by_job_name : dict of str to str
        The cache keys of the jobs to execute.
    sync_token : str
        The result of `get_sync_token`. It is part of the tracking jobs' keys, and another process cannot compute it
        again: it may be random, and it depends on the store, which the run changes.
    """

    keys_by_job_name: dict[str, str]
    sync_token: str


def check_planned_keys(keys_by_job_name: Mapping[str, str]) -> None:
    """Raise InputError unless a spawned process has computed the same cache keys as the main process."""
    planned_keys = RunPlan.read(RUN_PLAN_FILE).keys_by_job_name
    if not keys_by_job_name.items() <= planned_keys.items():
        raise InputError(
            "A data file, the config or the code has changed since the run started. Run the same command again."
        )


def send_message(message: Message) -> None:
    """Queue a message for the main process. A write failure is ignored, since the message may report a full disk."""
    path = MESSAGES_DIRECTORY / f"{time.time_ns()}-{uuid.uuid4().hex}.json"
    with suppress(OSError):
        write_json(path, {"text": message.text, "severity": message.severity.name})


def receive_messages() -> list[Message]:
    """Remove the queued messages, and return them in the order in which they were sent."""
    messages = []
    for path in sorted(MESSAGES_DIRECTORY.glob("[!.]*.json")):
        with suppress(FileNotFoundError):  # Another thread has received it.
            fields = read_json(path)
            path.unlink()
            messages.append(Message(fields["text"], Severity[fields["severity"]]))
    return messages

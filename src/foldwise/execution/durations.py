"""The duration of each job's last execution, across runs."""

import csv
from contextlib import suppress

from foldwise import paths
from foldwise.utils.files import read_json, write_json

DURATIONS_FILE = paths.STATE_DIRECTORY / "durations.json"


def read_job_durations() -> dict[str, float]:
    """Return the elapsed seconds of each job's last execution, by job name. A cache hit is not an execution."""
    with suppress(OSError, ValueError):
        return dict(read_json(DURATIONS_FILE))
    return {}


def save_job_durations() -> None:
    """Add the jobs in the timing file to the recorded durations. They are only estimates, so an error is ignored."""
    with suppress(OSError, ValueError), paths.JOB_TIMES_FILE.open(encoding="utf-8") as stream:
        durations = {job_name: float(seconds) for job_name, _, _, seconds, _ in csv.reader(stream)}
        write_json(DURATIONS_FILE, read_job_durations() | durations)

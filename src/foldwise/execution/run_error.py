"""The error that stopped the last run, stored for programs that run the workflow in a subprocess."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from foldwise import paths
from foldwise.utils.files import read_json, write_json
from foldwise.utils.redaction import redact_text

RUN_ERROR_FILE = paths.STATE_DIRECTORY / "error.json"


def write_run_error(message: str) -> None:
    """Record the error of this run. A write failure is ignored, since the error itself may be a full disk."""
    with suppress(OSError):
        write_json(RUN_ERROR_FILE, {"message": message})


def read_run_error(directory: Path = Path()) -> str | None:
    """Return the message of the error that stopped the last run in the project `directory`.

    The result is None if the run recorded no error: it succeeded, was interrupted, or failed within Snakemake.
    """
    try:
        return str(read_json(directory / RUN_ERROR_FILE)["message"])
    except FileNotFoundError:
        return None


def clear_run_error(directory: Path = Path()) -> None:
    """Delete the error that an earlier run recorded in the project `directory`."""
    (directory / RUN_ERROR_FILE).unlink(missing_ok=True)


def exit_with_error(message: str) -> NoReturn:
    """Record `message` without credentials, print it, and exit with status 1."""
    redacted_message = redact_text(message)
    write_run_error(redacted_message)
    sys.exit(f"Error: {redacted_message}")

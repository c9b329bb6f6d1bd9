"""The `foldwise` command."""

import gc
import io
import sys

from foldwise import GC_THRESHOLD
from foldwise.cli.app import app
from foldwise.errors import InputError
from foldwise.utils.redaction import redact_text


def main() -> None:
    """Run the command. Later versions call this function in a model's bundled code, so its path cannot change."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal's encoding may lack a column name's characters
    gc.set_threshold(GC_THRESHOLD)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {redact_text(str(error))}")

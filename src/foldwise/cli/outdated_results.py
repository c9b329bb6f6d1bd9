"""The warning of the commands that use a result of the project in the working directory."""

import sys
from pathlib import Path

from foldwise.execution.result_sources import describe_changed_sources


def warn_if_outdated(result_path: Path) -> None:
    """Print a warning to standard error if a data file or the config has changed since `result_path` was made."""
    message = describe_changed_sources(Path.cwd(), result_path)
    if message:
        print(f"Warning: {message}", file=sys.stderr)

"""What `foldwise diff` does."""

import tempfile
from pathlib import Path

from foldwise.diff.files import PAGE_FILE_NAME, write_diff
from foldwise.diff.runs import compare_runs
from foldwise.diff.stored_runs import download_run_pair
from foldwise.tracking.project import open_project_store


def run_diff(reference_a: str | None, reference_b: str | None, output_directory: Path) -> None:
    """Print the comparison of two of the project's runs, and then write its files."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        with open_project_store() as store:
            run_a, run_b = download_run_pair(store, reference_a, reference_b, Path(temporary_directory))
        diff = compare_runs(run_a, run_b)
    print("\n".join(diff.format_lines()))
    write_diff(diff, output_directory)
    print(f"\nWrote {output_directory / PAGE_FILE_NAME}.")

"""Assembling a restored project from a summary run."""

import shlex
import tempfile
from collections.abc import Mapping
from pathlib import Path

lazy from mlflow.entities import Run

from foldwise.config.schema import load_config
from foldwise.diff.lineage import COMPARISON_ARTIFACT_NAMES
from foldwise.errors import InputError
from foldwise.project import CONFIG_FILE, SKELETON_FILES, read_bundled_files, write_files
from foldwise.restore.code import restore_recorded_code, restore_unrecorded_code
from foldwise.restore.config_file import render_restored_config
from foldwise.restore.environment import describe_version_differences, render_environment_files
from foldwise.tracking.custom_code import CODE_ARTIFACT_NAME
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.provenance import read_run_provenance
from foldwise.utils.formatting import join_words
from foldwise.utils.hashing import hash_file


def restore_project(store: ProjectStore, run: Run, directory: Path) -> list[str]:
    """Write the artifacts of a summary run and a project that reproduces it, and return the messages for the user.

    Parameters
    ----------
    store : ProjectStore
        The store of the project in the working directory.
    run : Run
        The summary run.
    directory : Path
        The directory to write, which must be empty or absent.
    """
    _create_empty_directory(directory)
    run_id = run.info.run_id
    with tempfile.TemporaryDirectory() as temporary_directory:
        for artifact in store.client.list_artifacts(run_id):
            if artifact.path in COMPARISON_ARTIFACT_NAMES:
                continue
            destination = temporary_directory if artifact.path == CODE_ARTIFACT_NAME else str(directory)
            store.client.download_artifacts(run_id, artifact.path, destination)
        provenance = read_run_provenance(store.client, run_id)
        if provenance is None:
            raise InputError(f"The run has no provenance.yaml, so {directory} has only its remaining artifacts.")
        config = load_config(provenance.config)
        if provenance.code_sha256 is None:
            warnings = restore_unrecorded_code(store, run, config, directory)
        else:
            code_directory = Path(temporary_directory, CODE_ARTIFACT_NAME)
            warnings = restore_recorded_code(provenance.code_sha256, code_directory, directory)

    data_directory = config.data_directory.resolve()
    config_text = render_restored_config(
        config, run_id=run_id, data_directory=data_directory, data_hashes=provenance.data_sha256
    )
    files = read_bundled_files(SKELETON_FILES) | render_environment_files(provenance.versions)
    write_files(directory, files | {CONFIG_FILE: config_text.encode()})
    data_lines = [] if config.uses_sample_data else [_describe_data(data_directory, provenance.data_sha256)]
    return [
        f"Its leaderboard, report, config and code are in {directory}.",
        *data_lines,
        *warnings,
        *describe_version_differences(provenance.versions),
        f"To reproduce it:\n  cd {shlex.quote(str(directory))}\n  snakemake --cores 8",
    ]


def _create_empty_directory(directory: Path) -> None:
    if directory.is_file() or (directory.exists() and any(directory.iterdir())):
        raise InputError(f"{directory} is not empty. Choose another output directory.")
    directory.mkdir(parents=True, exist_ok=True)


def _describe_data(data_directory: Path, data_hashes: Mapping[str, str]) -> str:
    changed_names = [name for name in data_hashes if hash_file(data_directory / name) != data_hashes[name]]
    if not changed_names:
        return f"It reads the data in {data_directory}, which is unchanged."
    return (
        f"Warning: changed or missing in {data_directory} since the run: {join_words(changed_names)}. The restored "
        f"project refuses other data. In its {CONFIG_FILE}, set `data_dir` to a directory with the original files."
    )

"""The custom code of a restored project."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

lazy from mlflow.entities import Run

from foldwise import paths
from foldwise.config.schema import Config
from foldwise.pipeline.grid import Grid
from foldwise.serving.metadata import CODE_DIRECTORY
from foldwise.tracking.custom_code import CustomCode
from foldwise.tracking.project import ProjectStore
from foldwise.tracking.registry import find_version_run, list_versions
from foldwise.tracking.tags import MODEL_VERSION_TAG
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import join_words
from foldwise.utils.hashing import hash_file
from foldwise.utils.versions import get_library_versions


def restore_recorded_code(code_hashes: Mapping[str, str], artifact_directory: Path, directory: Path) -> list[str]:
    """Write each file of which a copy with the recorded hash exists, and return the messages for the user.

    Parameters
    ----------
    code_hashes : mapping of str to str
        The hash of each file of the run's custom code, by name.
    artifact_directory : Path
        The downloaded source files of the run. The project's archive and the import roots are searched next.
    directory : Path
        The restored project.
    """
    missing_names = []
    for name, expected_hash in code_hashes.items():
        candidates = [artifact_directory / name, paths.CODE_ARCHIVE_DIRECTORY / expected_hash]
        candidates += [Path(import_root, name) for import_root in (".", *sys.path)]
        source = next((path for path in candidates if path.is_file() and hash_file(path) == expected_hash), None)
        if source is None or not _is_inside(directory, name):
            missing_names.append(name)
        else:
            write_bytes(directory / name, source.read_bytes())
    if not missing_names:
        return []
    return [f"Warning: these files of the custom code could not be restored: {join_words(missing_names)}."]


def restore_unrecorded_code(store: ProjectStore, run: Run, config: Config, directory: Path) -> list[str]:
    """Restore the custom code of a run of format 1 or 2, and return the messages for the user.

    Such a run has only the code of its final model. The other files are copied as they are now.
    """
    current_code = CustomCode.from_grid(Grid(config))
    model_files = _read_model_code(store, run) if current_code.file_paths or current_code.libraries else {}
    current_files = {}
    missing_names = []
    for name, path in current_code.file_paths.items():
        if path.is_file() and _is_inside(directory, name):
            current_files[name] = path.read_bytes()
        else:
            missing_names.append(name)
    restored_modules = {Path(name).parts[0].removesuffix(".py") for name in model_files}
    for library in current_code.libraries:
        if library not in {"foldwise", *restored_modules} and not get_library_versions([library]):
            missing_names.append(library)
    for name, content in (current_files | model_files).items():
        write_bytes(directory / name, content)

    names_by_description = {
        "Restored from its final model": sorted(model_files),
        "Copied as they are now, and possibly edited since": sorted(current_files.keys() - model_files),
        "Missing": missing_names,
    }
    sentences = [f"{description}: {join_words(names)}." for description, names in names_by_description.items() if names]
    if not sentences:
        return []
    return [" ".join(["Warning: the release that made this run did not record its custom code.", *sentences])]


def _is_inside(directory: Path, name: str) -> bool:
    """A stored estimator's name is its path in the config, which may lead out of the project."""
    return (directory / name).resolve().is_relative_to(directory.resolve())


def _read_model_code(store: ProjectStore, run: Run) -> dict[str, bytes]:
    """Return the user's files in the registered model of a summary run, by name."""
    versions = {str(version.version): version for version in list_versions(store.client, store.model_name)}
    version = versions.get(run.data.tags.get(MODEL_VERSION_TAG, ""))
    model_run = version and find_version_run(store.client, version)
    if not model_run:
        return {}
    run_id = model_run.info.run_id
    code_path = Path(paths.MODEL_DIRECTORY.name, CODE_DIRECTORY)
    with tempfile.TemporaryDirectory() as temporary_directory:
        for artifact in store.client.list_artifacts(run_id, code_path.as_posix()):
            if Path(artifact.path).name not in ("foldwise", "__pycache__"):
                store.client.download_artifacts(run_id, artifact.path, temporary_directory)
        code_directory = Path(temporary_directory, code_path)
        files = filter(Path.is_file, code_directory.rglob("*"))
        return {path.relative_to(code_directory).as_posix(): path.read_bytes() for path in files}

"""The data and config files from which the main results were made, to detect outdated results without Snakemake.

The cache keys are exact, but computing them takes an evaluation of the Snakefile. So each run also records the state
of these files for the results that it leaves current, and `Study` and the commands compare it with the files on disk.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from foldwise import paths
from foldwise.config.loading import read_config_file
from foldwise.errors import InputError
from foldwise.tracking.markers import SUMMARY_MARKER_FILE
from foldwise.utils.formatting import join_words
from foldwise.utils.hashing import UNREADABLE_FILE_HASH, hash_file, hash_values
from foldwise.utils.records import Record

# The output of the job that moves the alias `current`.
REGISTERED_MODEL_RESULT = SUMMARY_MARKER_FILE
TRACKED_RESULTS = (
    paths.RESULTS_DIRECTORY / "data.json",
    paths.RESULTS_DIRECTORY / "leaderboard.csv",
    paths.RESULTS_DIRECTORY / "held_out.csv",
    paths.RESULTS_DIRECTORY / "verdict.json",
    paths.MODEL_DIRECTORY,
    REGISTERED_MODEL_RESULT,
)
# These keys concern the rows to predict, the report's figures, the model card, the cache and MLflow.
IGNORED_CONFIG_KEYS = (
    "predict",
    "submission",
    "shap_rows",
    "cache_size_mb",
    "name",
    "note",
    "purpose",
    "tracking_uri",
    "experiment",
    "registered_model",
    "project",
)


class DataFileState(Record):
    """The state of a data file, or of a directory such as a Parquet dataset.

    Attributes
    ----------
    stat_hash : str
        A hash of its size and timestamps. While it is the same, the content is not read again.
    content_hash : str
        The result of `hash_file`.
    """

    stat_hash: str
    content_hash: str

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Read the state. The timestamps come first, so that they cannot hide a write during the hashing."""
        return cls(stat_hash=_hash_file_stats(path), content_hash=hash_file(path))

    def has_changed(self, path: Path) -> bool:
        """Return whether `path` has other content now. A missing or unreadable file counts as unchanged."""
        if _hash_file_stats(path) == self.stat_hash:
            return False
        return hash_file(path) not in (self.content_hash, UNREADABLE_FILE_HASH)


class SourceState(Record):
    """The state of a run's source files, by their absolute paths or their paths relative to the project directory.

    Attributes
    ----------
    data_files : dict of str to DataFileState
        The training table and the side tables.
    config_hashes : dict of str to str
        A hash of the parsed values of each config file.
    """

    data_files: dict[str, DataFileState] = {}
    config_hashes: dict[str, str] = {}

    def list_changed_files(self, project_directory: Path) -> list[str]:
        """Return the files that exist and have other content."""
        changed_files = [name for name, state in self.data_files.items() if state.has_changed(project_directory / name)]
        for name, config_hash in self.config_hashes.items():
            if _hash_config_file(project_directory / name) not in (config_hash, UNREADABLE_FILE_HASH):
                changed_files.append(name)
        return changed_files


class ResultSources(Record):
    """The content of `paths.RESULT_SOURCES_FILE`.

    Attributes
    ----------
    sources_by_result : dict of str to SourceState
        The state of the source files in the last run after which a result was current, by the result's path.
    """

    sources_by_result: dict[str, SourceState] = {}


def hash_config_files(config_files: Iterable[str | Path]) -> dict[str, str]:
    """Return `SourceState.config_hashes`. A path in the working directory becomes relative, as projects move."""
    config_hashes = {}
    for config_file in config_files:
        path = Path(config_file).parent.resolve() / Path(config_file).name
        if path.is_relative_to(Path.cwd()):
            path = path.relative_to(Path.cwd())
        config_hashes[str(path)] = _hash_config_file(path)
    return config_hashes


def record_result_sources(sources: SourceState, is_stale: Callable[[Path], bool]) -> None:
    """Record `sources` for each tracked result that exists and is current. The others keep their earlier record."""
    recorded_sources = _read_sources_by_result(Path())
    current_sources = {str(path): sources for path in TRACKED_RESULTS if path.exists() and not is_stale(path)}
    if recorded_sources | current_sources != recorded_sources:
        ResultSources(sources_by_result=recorded_sources | current_sources).write(paths.RESULT_SOURCES_FILE)


def describe_changed_sources(project_directory: Path, result_path: Path) -> str | None:
    """Return a warning that names the files that have changed since `result_path` was made, or None if none has.

    A result without a record gives None, as does any of formats 1 and 2. No file is written.
    """
    sources = _read_sources_by_result(project_directory).get(str(result_path), SourceState())
    changed_files = sources.list_changed_files(project_directory)
    if not changed_files:
        return None
    return (
        f"The results are outdated: {join_words(changed_files)} changed after they were made. "
        f"Run `snakemake --cores 8` in {project_directory} to update them."
    )


def _read_sources_by_result(project_directory: Path) -> dict[str, SourceState]:
    path = project_directory / paths.RESULT_SOURCES_FILE
    return ResultSources.read(path).sources_by_result if path.exists() else {}


def _hash_file_stats(path: Path) -> str:
    """The change time is included, since a copy that preserves the modification time may have the same size too."""
    try:
        file_stats = [file.stat() for file in [path, *sorted(path.rglob("*"))]]
    except OSError:
        return UNREADABLE_FILE_HASH
    return hash_values([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in file_stats])


def _hash_config_file(path: Path) -> str:
    """Comments, layout and the order of the top-level keys have no effect. An invalid file is hashed as bytes."""
    try:
        config = read_config_file(path)
    except InputError:
        return hash_file(path)
    return hash_values({str(key): repr(value) for key, value in config.items() if key not in IGNORED_CONFIG_KEYS})

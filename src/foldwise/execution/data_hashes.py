"""The check of the config key `data_sha256`."""

from collections.abc import Mapping

from foldwise.config.schema import Config
from foldwise.errors import InputError
from foldwise.utils.hashing import UNREADABLE_FILE_HASH


def check_data_hashes(config: Config, actual_hashes: Mapping[str, str]) -> None:
    """Raise InputError if a file in `actual_hashes` has another hash in the config's `data_sha256`."""
    problems = []
    for name, actual_hash in actual_hashes.items():
        if config.data_sha256.get(name, actual_hash) != actual_hash:
            problem = "cannot be read" if actual_hash == UNREADABLE_FILE_HASH else "has other content"
            problems.append(f"{config.data_directory / name} {problem}")
    if problems:
        raise InputError(
            f"The data does not match `data_sha256`: {'; '.join(problems)}. Set `data_dir` to a directory with the "
            "original files. To run on other data, delete the file's line under `data_sha256` in the config."
        )

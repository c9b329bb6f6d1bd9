"""The config file that `compare` writes. A checksum in its header shows whether the user has edited it since."""

import re
import sys
from pathlib import Path
from typing import Any

import yaml

from foldwise.errors import InputError
from foldwise.project import CONFIG_FILE, format_yaml
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import join_words
from foldwise.utils.hashing import hash_values

# A config that starts with this marker may be replaced. Existing projects have it, so it cannot change.
CONFIG_MARKER = "# Written by foldwise.compare"
MARKER_LINE = f"{CONFIG_MARKER}, whose next call in this directory replaces it unless you have edited it.\n"
CHECKSUM_LINE_PATTERN = re.compile(r"^# checksum: (\w+)\n", re.MULTILINE)
BACKUP_FILE = f"{CONFIG_FILE}.bak"


def is_written_by_compare(directory: Path) -> bool:
    """Return whether the project in `directory` has a config that `compare` wrote."""
    config_path = directory / CONFIG_FILE
    return config_path.is_file() and config_path.read_text(encoding="utf-8").startswith(CONFIG_MARKER)


def write_config(directory: Path, config: dict[str, Any]) -> None:
    """Write `config` to the project in `directory`, and lose no edit of the existing file.

    An edited file with the same values is kept. A file without a checksum may have been edited, and is backed up.

    Raises
    ------
    InputError
        If the existing file was edited, and its values differ from `config`.
    """
    path = directory / CONFIG_FILE
    body = format_yaml(config)
    if path.exists():
        existing_text = path.read_text(encoding="utf-8")
        checksum_match = CHECKSUM_LINE_PATTERN.search(existing_text)
        if checksum_match is None:
            if existing_text.partition("\n")[2] != body:
                write_bytes(directory / BACKUP_FILE, existing_text.encode())
                print(f"The previous config is kept as {directory / BACKUP_FILE}.", file=sys.stderr)
        elif checksum_match[1] != hash_values(existing_text.replace(checksum_match[0], "", 1)):
            _check_same_values(path, existing_text, body)
            return
    checksum = hash_values(MARKER_LINE + body)
    write_bytes(path, f"{MARKER_LINE}# checksum: {checksum}\n{body}".encode())


def _check_same_values(path: Path, edited_text: str, new_text: str) -> None:
    advice = "or delete its `# checksum` line to let compare replace it"
    try:
        edited_config = dict(yaml.safe_load(edited_text) or {})
    except yaml.YAMLError, ValueError, TypeError:
        raise InputError(f"{path} has been edited, and is not a valid config. Correct it, {advice}.") from None
    new_config = yaml.safe_load(new_text)
    changed_keys = [str(key) for key in edited_config | new_config if edited_config.get(key) != new_config.get(key)]
    if changed_keys:
        raise InputError(
            f"{path} has been edited, and differs from this call in {join_words(changed_keys)}. Pass the same values "
            f"to compare, run the edited config with `snakemake --cores 8` in its project, {advice}."
        )

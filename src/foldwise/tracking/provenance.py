"""What a run was made from: its config, data, custom code and versions."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import yaml
lazy from mlflow import MlflowClient

from foldwise.tracking.custom_code import CustomCode
from foldwise.utils.records import Record
from foldwise.utils.versions import DISTRIBUTION_NAMES, get_dependency_versions, get_library_versions

PROVENANCE_FILE_NAME = "provenance.yaml"


class Provenance(Record):
    """The content of a run's artifact provenance.yaml, in every format.

    Attributes
    ----------
    config : dict
        The serialized config with its defaults, and without `tracking_uri`.
    data_sha256 : dict of str to str
        The hash of each data file by its path in `data_dir`, the training file first.
    versions : dict of str to str
        The versions of Python, foldwise and the libraries, by distribution name.
    code_sha256 : dict of str to str, or None
        The hash of each file of the custom code, by its path relative to its import root. None in formats 1 and 2.
    """

    config: dict[str, Any]
    data_sha256: dict[str, str]
    versions: dict[str, str]
    code_sha256: dict[str, str] | None = None

    @classmethod
    def from_yaml(cls, text: str) -> Self:
        """Parse the content of provenance.yaml."""
        values: Mapping[str, Any] = yaml.safe_load(text)
        return cls.from_dict(values)

    def to_yaml(self) -> str:
        """Return the content of provenance.yaml."""
        return yaml.safe_dump(self.to_dict(), sort_keys=False, allow_unicode=True)


def build_provenance(config: Mapping[str, Any], file_hashes: Mapping[str, str], custom_code: CustomCode) -> Provenance:
    """Return the provenance of a run in this environment, given its serialized config and its data files' hashes."""
    versions = get_dependency_versions()
    other_libraries = [name for name in custom_code.libraries if DISTRIBUTION_NAMES.get(name, name) not in versions]
    return Provenance(
        config=dict(config),
        data_sha256=dict(file_hashes),
        versions=versions | get_library_versions(other_libraries),
        code_sha256=custom_code.file_hashes,
    )


def read_run_provenance(client: MlflowClient, run_id: str) -> Provenance | None:
    """Return the provenance of the run `run_id`, or None if it has no such artifact."""
    if PROVENANCE_FILE_NAME not in {artifact.path for artifact in client.list_artifacts(run_id)}:
        return None
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(client.download_artifacts(run_id, PROVENANCE_FILE_NAME, temporary_directory))
        return Provenance.from_yaml(path.read_text(encoding="utf-8"))

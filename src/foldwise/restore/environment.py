"""The versions of a restored project."""

import importlib.metadata
import platform
from collections.abc import Mapping

from foldwise.tracking.changes import compare_versions
from foldwise.utils.formatting import join_words
from foldwise.utils.versions import format_pins

REQUIREMENTS_FILE = "requirements.txt"
PYTHON_VERSION_FILE = ".python-version"


def render_environment_files(versions: Mapping[str, str]) -> dict[str, bytes]:
    """Return the content of the files that pin `versions`, by their paths in a project."""
    lines = [f"# Use Python {versions['python']}, and install foldwise {versions['foldwise']} from its source."]
    for name, version in versions.items():
        if name not in ("python", "foldwise"):
            lines += format_pins(name, version)
    major, minor, *_ = versions["python"].split(".")
    return {REQUIREMENTS_FILE: "\n".join([*lines, ""]).encode(), PYTHON_VERSION_FILE: f"{major}.{minor}\n".encode()}


def describe_version_differences(versions: Mapping[str, str]) -> list[str]:
    """Return a warning if the installed versions differ from a run's `versions`, and otherwise no line."""
    changes = compare_versions(versions, {name: _get_installed_version(name) for name in versions})
    if not changes:
        return []
    phrases = [f"{change.name} {change.before} (now {change.after})" for change in changes]
    return [
        f"Warning: the run used other versions than are installed, so the results may differ: {join_words(phrases)}. "
        f"{REQUIREMENTS_FILE} has those of the run."
    ]


def _get_installed_version(name: str) -> str:
    if name == "python":
        return platform.python_version()
    installed_versions = (distribution.version for distribution in importlib.metadata.distributions(name=name))
    return next(installed_versions, "not installed")

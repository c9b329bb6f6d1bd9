"""Versions of Python and of the installed libraries, for cache keys and provenance."""

import functools
import importlib.metadata
import platform
import re
import sys
from collections.abc import Collection

# The dependencies whose distribution name differs from their import name. Looking that up would scan every
# installed distribution.
DISTRIBUTION_NAMES = {
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
    "xgboost": "xgboost" if sys.platform == "darwin" else "xgboost-cpu",
    "bs4": "beautifulsoup4",
    "yaml": "pyyaml",
    "python_calamine": "python-calamine",
}


@functools.cache
def get_package_version(package: str) -> str | None:
    """Return the version of the distribution of an importable package, or None if no distribution has its name."""
    for name in (DISTRIBUTION_NAMES.get(package, package), package):
        for distribution in importlib.metadata.distributions(name=name):
            return distribution.version
    return None


def get_dependency_versions() -> dict[str, str]:
    """Return the versions of Python, foldwise and each installed dependency, by distribution name."""
    distribution_names = ["foldwise"]
    for requirement in importlib.metadata.requires("foldwise") or []:
        if "extra ==" not in requirement:
            name, *_ = re.split(r"[<>=;]", requirement)
            distribution_names.append(name)
    versions = {"python": platform.python_version()}
    for name in distribution_names:
        for distribution in importlib.metadata.distributions(name=name):
            versions[name] = distribution.version
    return versions


def get_library_versions(libraries: Collection[str]) -> dict[str, str]:
    """Return the versions of the distributions that provide these top-level packages, by distribution name."""
    if set(libraries) <= {"foldwise"}:  # the lookup reads the metadata of everything that is installed
        return {}
    distributions = importlib.metadata.packages_distributions()
    names = {*distributions.get(library, []) for library in libraries} - {"foldwise"}
    return {name: importlib.metadata.version(name) for name in sorted(names)}


def format_pins(name: str, version: str) -> list[str]:
    """Return the requirements that pin a distribution on every platform. XGBoost has another one on macOS."""
    if name in ("xgboost", "xgboost-cpu"):
        return [f"xgboost=={version}; sys_platform == 'darwin'", f"xgboost-cpu=={version}; sys_platform != 'darwin'"]
    return [f"{name}=={version}"]

"""Compare imputers, resamplers and models on shared folds, and hand over the best model."""

import os
from pathlib import Path
lazy import importlib.metadata

lazy from foldwise.api.compare import compare
lazy from foldwise.api.imputation import impute
lazy from foldwise.api.study import Study

__all__ = ["Study", "compare", "impute"]

# MLflow reads this variable when it is imported, and every foldwise process imports this module first.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

PACKAGE_DIRECTORY: Path = Path(__file__).parent
# A wheel has workflow/, config/ and profiles/ inside the package; a checkout has them at its root.
_WHEEL_BUNDLE_DIRECTORY = PACKAGE_DIRECTORY / "bundled"
BUNDLE_DIRECTORY = _WHEEL_BUNDLE_DIRECTORY if _WHEEL_BUNDLE_DIRECTORY.is_dir() else PACKAGE_DIRECTORY.parents[1]
SCRIPTS_DIRECTORY = BUNDLE_DIRECTORY / "workflow" / "scripts"
# Every project's Snakefile includes this file.
WORKFLOW = str(BUNDLE_DIRECTORY / "workflow" / "Snakefile")

# The version of what users store: result files, MLflow runs and saved models (docs/reference/saved-model.md).
FORMAT_VERSION = 3

# At Python's default threshold, imports and large reads spend much of their time in garbage collection.
GC_THRESHOLD = 100_000


def __getattr__(name: str) -> str:
    """Look up `__version__` on first use, since reading the package's metadata is slow."""
    if name == "__version__":
        return importlib.metadata.version("foldwise")
    raise AttributeError(f"module 'foldwise' has no attribute {name!r}")

"""Earlier releases, installed from git's history with the Python and the library versions that they pinned."""

import io
import os
import shutil
import subprocess
import tarfile

import pytest
from filelock import FileLock

from tests.support.projects import REPOSITORY_ROOT

RELEASE_COMMITS = {1: "03192cf", 2: "947f90a"}  # by format version


class Release:
    def __init__(self, format_version, directory):
        self.format_version = format_version
        self.directory = directory
        self.bin_directory = directory / ".venv/bin"


def install_release(format_version, tmp_path_factory):
    """Install a release once for all test processes."""
    uv = shutil.which("uv") or pytest.skip("uv is not on PATH")
    commit = RELEASE_COMMITS[format_version]
    archive = subprocess.run(["git", "archive", commit], cwd=REPOSITORY_ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("this copy has no git history")
    session_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        session_directory = session_directory.parent
    directory = session_directory / f"release-{commit}"
    with FileLock(f"{directory}.lock"):
        if not directory.exists():
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(directory)
            subprocess.run([uv, "sync", "--quiet", "--no-dev", "--no-active"], cwd=directory, check=True)
    return Release(format_version, directory)


def copy_project_skeleton(release, directory):
    """Give a project the Snakefile and the profiles that this release's `foldwise init` wrote."""
    shutil.copy(release.directory / "Snakefile", directory)
    shutil.copytree(release.directory / "profiles", directory / "profiles", dirs_exist_ok=True)

"""An oversized input or an exhausted resource gives a prompt error message, and never a traceback."""

import gzip
import re
import resource
import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support.processes import BIN_DIRECTORY

pytestmark = pytest.mark.slow

MAX_MEMORY_BYTES = 4 * 2**30
# CPU time, unlike elapsed time, is not affected by the load from other tests.
MAX_CPU_SECONDS = 10
GZIP_MEMBER_BYTES = 10_000_000
GZIP_PATTERNS = {"rows.csv.gz": b"1,a\n", "line.csv.gz": b"1111", "bytes.csv.gz": b"1" * 997 + b",a\n"}
DEEP_YAML = "drop: " + "[" * 5000 + "]" * 5000
EXPONENTIAL_YAML = "a0: &a0 [x, x]\n" + "".join(
    f"a{depth + 1}: &a{depth + 1} [*a{depth}, *a{depth}]\n" for depth in range(37)
)


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


def run_failing_command(command, directory, **options):
    """Run a command that must fail without a traceback, and return its standard error."""
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 1, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


def run_with_resource_limits(directory, program, *arguments):
    return run_failing_command([BIN_DIRECTORY / program, *arguments], directory, preexec_fn=set_resource_limits)


def run_in_mount_namespace(directory, script):
    """Run a script that mounts a read-only or small file system, since permissions do not restrict root."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("mount namespaces are not available")
    return run_failing_command([*unshare, "sh", "-c", script], directory)


def write_oversized_file(path):
    match path.suffix:
        case ".gz":  # A gzip file may be a concatenation of members.
            pattern = GZIP_PATTERNS[path.name]
            member = gzip.compress(pattern * (GZIP_MEMBER_BYTES // len(pattern)))
            path.write_bytes(gzip.compress(b"x,y\n") + member * 600)
        case ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr("t.csv", b"x,y\n" + b"1,a\n" * 6_000_000)
        case ".parquet":
            pd.DataFrame({"x": np.zeros(6_000_000, "int8"), "y": True}).to_parquet(path)
        case ".xlsx":
            workbook = openpyxl.Workbook()
            workbook.active["A1"] = "y"
            workbook.active["XFD1048576"] = 1
            workbook.save(path)
        case ".csv":
            header = ",".join(f"c{index}" for index in range(50_000))
            path.write_text(f"{header},y\n" + "1," * 50_000 + "a\n")


@pytest.mark.parametrize("file_name", [*GZIP_PATTERNS, "t.zip", "t.parquet", "t.xlsx", "wide.csv"])
def test_oversized_data_is_rejected(tmp_path, file_name):
    write_oversized_file(tmp_path / file_name)
    stderr = run_with_resource_limits(tmp_path, "foldwise", "init", "p", "--data", file_name, "--target", "y")
    assert "the limit is" in stderr


@pytest.mark.parametrize("text", [DEEP_YAML, EXPONENTIAL_YAML], ids=["deep", "aliases"])
def test_oversized_config_is_rejected(project, text):
    (project.directory / "config/config.yaml").write_text(text)
    assert "the limit is" in run_with_resource_limits(project.directory, "snakemake", "--cores", "1")


def test_read_only_directory_is_reported(project):
    script = f"mount --bind . . && mount -o remount,bind,ro $PWD && cd $PWD && {BIN_DIRECTORY}/foldwise run"
    assert "Read-only file system" in run_in_mount_namespace(project.directory, script)


@pytest.mark.parametrize("size", ["16k", "200k"])
def test_full_disk_is_reported(project, size):
    script = f"mkdir results && mount -t tmpfs -o size={size} tmpfs results && {BIN_DIRECTORY}/snakemake --cores 2"
    stderr = run_in_mount_namespace(project.directory, script)
    assert re.search("No space left|disk is full|disk I/O error", stderr), stderr
    assert 'File "' not in stderr


def test_run_succeeds_after_touch_in_a_new_project(project):
    project.run_snakemake("--touch")
    project.run_snakemake("leaderboard")
    assert (project.read_leaderboard()["status"] == "ok").all()

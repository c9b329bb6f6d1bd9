"""The key with which each job's outputs were produced. It decides whether they are current.

Snakemake's own metadata cannot: `--touch`, `--cleanup-metadata` and `--rerun-triggers` rewrite or ignore it. The keys
are stored with the results, in a text file with a job's name and key per line. A run appends to it, and a job's last
line counts.
"""

from foldwise import paths
from foldwise.utils.files import write_bytes

SEPARATOR = "\t"


def read_result_keys() -> dict[str, str]:
    """Return the key of each job that has finished since it was last started, by job name."""
    if not paths.RESULT_KEYS_FILE.exists():
        return {}
    keys = {}
    for line in paths.RESULT_KEYS_FILE.read_text(encoding="utf-8", errors="replace").splitlines():
        job_name, _, key = line.partition(SEPARATOR)
        keys[job_name] = key
    return {job_name: key for job_name, key in keys.items() if key}


def record_result_key(job_name: str, key: str) -> None:
    """Record that all outputs of a job were produced with `key`."""
    with paths.RESULT_KEYS_FILE.open("a", encoding="utf-8") as stream:
        stream.write(_format_line(job_name, key))


def invalidate_result_key(job_name: str) -> None:
    """Record that a job's outputs have no key. Call this before they are written, since the job may be killed."""
    record_result_key(job_name, "")


def compact_result_keys() -> None:
    """Rewrite the file with one line per job."""
    lines = [_format_line(job_name, key) for job_name, key in read_result_keys().items()]
    write_bytes(paths.RESULT_KEYS_FILE, "".join(lines).encode())


def _format_line(job_name: str, key: str) -> str:
    return f"{job_name}{SEPARATOR}{key}\n"

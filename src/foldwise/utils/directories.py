"""Atomic replacement of a directory."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import ctypes

AT_FDCWD = -100  # from <fcntl.h> on Linux
EXCHANGE_FLAG = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS
UNSUPPORTED_ERRORS = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


@contextmanager
def replace_directory(directory: Path) -> Iterator[Path]:
    """Yield the path of a directory to create, which replaces `directory` if the block raises no exception.

    The block may put temporary files beside the yielded path.
    """
    partial_directory = directory.with_name(f".part.{directory.name}")
    shutil.rmtree(partial_directory, ignore_errors=True)
    partial_directory.mkdir(parents=True)
    staging_directory = partial_directory / "new"
    try:
        yield staging_directory
        if not directory.exists():
            staging_directory.rename(directory)
        elif not _exchange_paths(staging_directory, directory):
            directory.rename(partial_directory / "old")
            staging_directory.rename(directory)
    finally:
        shutil.rmtree(partial_directory, ignore_errors=True)


def _exchange_paths(first: Path, second: Path) -> bool:
    """Swap two paths in one system call. Return False if the platform or the file system, such as NFS, has none."""
    if os.name != "posix":
        return False
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        status = libc.renamex_np(bytes(first), bytes(second), EXCHANGE_FLAG)
    elif hasattr(libc, "renameat2"):
        status = libc.renameat2(AT_FDCWD, bytes(first), AT_FDCWD, bytes(second), EXCHANGE_FLAG)
    else:
        return False
    error_number = ctypes.get_errno()
    if status != 0 and error_number not in UNSUPPORTED_ERRORS:
        raise OSError(error_number, os.strerror(error_number), str(second))
    return bool(status == 0)

"""The lock that allows one run per project directory.

The operating system releases it when its process dies, so it is never stale.
"""

import os
import socket
import time
from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from foldwise import paths
from foldwise.errors import InputError


def lock_project(directory: Path = Path()) -> AcquireReturnProxy:
    """Acquire the lock of a project without blocking.

    Parameters
    ----------
    directory : Path
        The project directory.

    Returns
    -------
    AcquireReturnProxy
        A context manager. The lock is held until its `with` block ends, or until it is garbage collected.

    Raises
    ------
    InputError
        If another process holds the lock. The message names that process.
    """
    state_directory = directory / paths.STATE_DIRECTORY
    state_directory.mkdir(parents=True, exist_ok=True)
    holder_file = state_directory / "holder"
    try:
        lock = FileLock(state_directory / "lock", thread_local=False).acquire(blocking=False)
    except Timeout:
        holder = holder_file.read_text() if holder_file.exists() else "a process that has just started"
        raise InputError(f"Another run is using {directory.resolve()}: {holder}. Wait for it, or stop it.") from None
    start_time = time.strftime("%Y-%m-%d %H:%M:%S")
    holder_file.write_text(f"process {os.getpid()} on {socket.gethostname()}, started {start_time}")
    return lock

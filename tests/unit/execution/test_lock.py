"""The project lock."""

import os

import pytest

from foldwise.errors import InputError
from foldwise.execution.lock import lock_project


def test_held_lock_is_refused_and_names_its_holder():
    with lock_project(), pytest.raises(InputError, match=f"process {os.getpid()} on"):
        lock_project()


def test_released_lock_can_be_acquired_again():
    with lock_project():
        pass
    with lock_project() as lock:
        assert lock.is_locked

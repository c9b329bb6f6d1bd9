"""Unit tests run in this process alone."""

import subprocess

import pytest


@pytest.fixture(scope="package", autouse=True)
def forbidden_subprocesses():
    def refuse_subprocess(self, arguments, *_, **__):
        pytest.fail(f"A unit test started {arguments}. Move it to tests/integration.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # or scikit-learn would run `lscpu` to count the cores
        patch.setattr(subprocess.Popen, "_execute_child", refuse_subprocess)
        yield

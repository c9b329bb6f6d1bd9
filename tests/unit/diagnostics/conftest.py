"""Fixtures for the tests of the diagnostics package."""

import pytest

from tests.support.studies import build_mixed_study


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    return build_mixed_study(tmp_path_factory.mktemp("study"))

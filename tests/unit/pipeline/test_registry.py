import pytest

from foldwise.pipeline.construction import import_object
from foldwise.pipeline.lookup import get_code_paths
from foldwise.pipeline.registry import REGISTRY
from foldwise.pipeline.specs import PASSTHROUGH
from tests.support.projects import REPOSITORY_ROOT
from tests.support.training import make_component


@pytest.mark.parametrize("axis", REGISTRY)
def test_every_method_is_documented(axis):
    page = (REPOSITORY_ROOT / "docs/reference" / f"{axis.replace('_', '-')}s.md").read_text(encoding="utf-8")
    assert [name for name in REGISTRY[axis] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("axis", REGISTRY)
def test_every_path_can_be_imported(axis):
    paths = {*get_code_paths(axis, make_component(name)) for name in REGISTRY[axis]}
    for path in paths - {PASSTHROUGH}:
        assert callable(import_object(path))

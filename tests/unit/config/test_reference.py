from foldwise.config.reference import render_config_reference
from tests.support.projects import REPOSITORY_ROOT


def test_reference_page_is_up_to_date():
    page = (REPOSITORY_ROOT / "docs/reference/config.md").read_text(encoding="utf-8")
    assert page == render_config_reference() + "\n"

"""The verdict as text and as HTML."""

import pytest

from foldwise import paths
from foldwise.api.verdict import PrintableVerdict
from foldwise.tracking.markers import SUMMARY_MARKER_FILE, RunChanges, SyncMarker, read_current_changes
from tests.support.headlines import make_effect, make_headline

FORMAT_2_VALUES = {"headline": "Use it.", "doubts": ["'<b>' may leak."], "details": ["More."]}
ANSWER = make_headline(caveats=["Much depends."], effects=[make_effect(worst="<i>")]).to_dict()
VERDICT = PrintableVerdict(FORMAT_2_VALUES | {"answer": ANSWER}, changes=["Since then."])


@pytest.mark.parametrize("text", [repr(VERDICT), VERDICT._repr_html_()], ids=["text", "html"])
def test_verdict_shows_the_parts_of_the_headline_in_order(text):
    phrases = ["Use it.", "may leak", "Much depends.", "Since then.", "on average", "0.025", "final: mean", "More."]
    assert sorted(phrases, key=text.index) == phrases


def test_verdict_of_format_2_prints_as_sentences():
    assert repr(PrintableVerdict(FORMAT_2_VALUES)) == "Use it.\n\nWarning: '<b>' may leak.\n\nDetails:\n\nMore."


def test_html_escapes_the_names_of_columns_and_components():
    assert "&lt;b&gt;" in VERDICT._repr_html_()
    assert "&lt;i&gt;" in VERDICT._repr_html_()


def test_changes_are_shown_only_with_the_run_that_they_describe(tmp_path):
    RunChanges(run_id="b", paragraphs=["Since a."], is_repeated=False).write(tmp_path / paths.CHANGES_FILE)
    assert read_current_changes(tmp_path) == []
    SyncMarker(experiment_id="1", report_run_id="b").write(tmp_path / SUMMARY_MARKER_FILE)
    assert read_current_changes(tmp_path) == ["Since a."]
    SyncMarker(experiment_id="1", report_run_id="c").write(tmp_path / SUMMARY_MARKER_FILE)
    assert read_current_changes(tmp_path) == []

"""Inserting the changes since the previous run into a written report."""

from foldwise.report.changes import insert_changes

PAGE = '<div><div id="changes"></div><p>After.</p></div>'


def test_changes_are_escaped_and_keep_their_code():
    assert insert_changes(PAGE, [r"drop: '</div>\1'", "See `foldwise diff`."]) == (
        r'<div><div id="changes"><p>drop: &#x27;&lt;/div&gt;\1&#x27;</p><p>See <code>foldwise diff</code>.</p></div>'
        "<p>After.</p></div>"
    )


def test_earlier_changes_are_replaced():
    page = insert_changes(PAGE, ["Old."])
    assert insert_changes(page, ["New."]) == insert_changes(PAGE, ["New."])
    assert insert_changes(page, []) == PAGE

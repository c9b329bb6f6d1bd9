import html
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from foldwise.tracking.descriptions import format_load_snippet, format_version_description
from foldwise.tracking.registry import MAX_DESCRIPTION_LENGTH


def test_a_version_description_has_the_headline_and_the_columns():
    lines = format_version_description("Use it.", {"age": "a number"}).splitlines()
    assert (lines[0], lines[-1]) == ("Use it.", "- age: a number")


def test_a_version_description_shows_a_request_with_nested_rows():
    description = format_version_description("Use it.", {"x.sum": "a number"}, {"orders": [{"x": "a number"}]})
    assert '{"dataframe_records": [{"orders": [{"x": "a number"}]}], "params": {"explain": false}}' in description


def test_a_long_list_of_columns_leaves_room_for_the_snippet():
    description = format_version_description("Use it.", {f"column{index}": "a number" for index in range(2000)})
    listed_count = description.count(": a number")
    assert description.endswith(f"- and {2000 - listed_count:,} more columns")
    assert len(description) < MAX_DESCRIPTION_LENGTH - 1500


@pytest.mark.parametrize(
    "text",
    ["![x](http://127.0.0.1/x.png)", "<img src=x>", "**a** _b_ `c` ~~d~~", "# a", "1. a", "a\n\n---", "&lt; \\", "- a"],
)
def test_markup_in_a_column_or_class_is_rendered_as_text(text):
    page = MarkdownIt("commonmark").enable("strikethrough").render(format_version_description(text, {text: text}))
    escaped_text = html.escape(text)
    assert page.startswith(f"<p>{escaped_text}</p>")
    assert page.endswith(f"<ul>\n<li>{escaped_text}: {escaped_text}</li>\n</ul>\n")


def test_a_snippet_has_the_absolute_path_of_a_sqlite_file():
    assert f'set_tracking_uri("sqlite:///{Path.cwd()}/a.db")' in format_load_snippet("sqlite:///a.db", "models:/m/1")


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("http://me:hunter2@127.0.0.1:1", "http://127.0.0.1:1"),
        ("postgresql://me:hunter2@127.0.0.1:1/db", "postgresql://me@127.0.0.1:1/db"),
        (
            "postgresql://me@127.0.0.1/db?password=hunter2&sslmode=require",
            "postgresql://me@127.0.0.1/db?sslmode=require",
        ),
    ],
)
def test_a_snippet_reads_the_password_from_the_environment(uri, expected):
    snippet = format_load_snippet(uri, "models:/m/1")
    assert "hunter2" not in snippet
    assert snippet.startswith("import os\n")
    assert f'set_tracking_uri(os.environ.get("MLFLOW_TRACKING_URI", "{expected}"))' in snippet


def test_a_snippet_names_a_separate_registry_with_its_user(monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "postgresql://me@127.0.0.1:1/db")
    snippet = format_load_snippet("http://127.0.0.1:1", "models:/m/1")
    assert 'mlflow.set_registry_uri("postgresql://me@127.0.0.1:1/db")' in snippet

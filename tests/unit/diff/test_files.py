import json

import pytest
from bs4 import BeautifulSoup

from foldwise.diff.files import write_diff
from foldwise.diff.pairing import compare_snapshots
from foldwise.diff.records import RunDiff, RunInfo
from foldwise.errors import InputError
from foldwise.tracking.changes import Change, Changes
from tests.support.snapshots import make_snapshot

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def diff():
    paired_runs = compare_snapshots(*(make_snapshot(noise=noise, pipeline_noises={"a/b/c": noise}) for noise in (0, 2)))
    run = RunInfo(run_id="0123456789", name=MARKUP, model_version="3", started="2027-01-01", is_generated=False)
    changes = Changes(config=[Change(name="seed", before=1, after=MARKUP)])
    return RunDiff(
        a=run, b=run, changes=changes, added_pipelines=["a/b/new"], removed_pipelines=[], **vars(paired_runs)
    )


def test_the_json_file_has_the_documented_keys(diff, tmp_path):
    write_diff(diff, tmp_path)
    content = json.loads((tmp_path / "diff.json").read_text())
    assert list(content["changes"]) == ["config", "data", "code"]
    for result in (content["final"], content["pipelines"]["a/b/c"]):
        assert (result["outcome"], result["row_count"]) == ("worse", 1_000)
        assert result["low"] < result["difference"] < result["high"] < 0


def test_the_page_shows_user_text_as_text(diff, tmp_path):
    write_diff(diff, tmp_path)
    page = BeautifulSoup((tmp_path / "diff.html").read_text(), "html.parser")
    assert page.find("img") is None
    assert MARKUP in page.main.text


def test_the_answer_has_two_lines(diff):
    first_line, second_line = diff.format_answer()
    assert first_line == f'Since the previous run, {MARKUP} (01234567, version 3): seed: 1 -> "{MARKUP}".'
    assert second_line.startswith("Final model worse: macro F1 ")
    assert "Pipelines: 1 worse and 1 added." in second_line


@pytest.mark.parametrize("name", ["diff.json", "diff.html"])
def test_only_an_earlier_comparison_is_replaced(diff, tmp_path, name):
    write_diff(diff, tmp_path)
    write_diff(diff, tmp_path)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="a file of yours"):
        write_diff(diff, tmp_path)
    assert (tmp_path / name).read_text() == "mine"

import math

from pydantic import Field

from foldwise.utils.records import Record


class ScoreRecord(Record):
    row_count: int = Field(alias="rows")
    score: float
    note: str | None = None


def test_record_is_written_with_aliases_nan_and_null(tmp_path):
    ScoreRecord(row_count=3, score=math.nan).write(tmp_path / "a.json")
    assert (tmp_path / "a.json").read_text() == '{\n "rows": 3,\n "score": NaN,\n "note": null\n}'


def test_record_is_read_by_alias_and_ignores_unknown_keys(tmp_path):
    (tmp_path / "a.json").write_text('{"rows": 3, "score": 0.5, "other": 1}')
    assert ScoreRecord.read(tmp_path / "a.json") == ScoreRecord(row_count=3, score=0.5)

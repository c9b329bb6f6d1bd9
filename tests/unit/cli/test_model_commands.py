from pathlib import Path

from foldwise.cli.model_commands import BatchArguments

ARGUMENTS = BatchArguments(path=Path("in"), decimal=",", footer=0, tables=["orders.csv=a=b.csv"])


def test_source_has_only_the_given_options():
    source = ARGUMENTS.create_source()
    assert source.options == {"decimal": ",", "footer": 0}
    assert source.table_files == {"orders.csv": "a=b.csv"}


def test_options_are_passed_on_to_bundled_code():
    assert ARGUMENTS.format_options() == ["--decimal=,", "--footer=0", "--table=orders.csv=a=b.csv"]

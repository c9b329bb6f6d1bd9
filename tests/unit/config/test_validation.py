import pytest
from pydantic import ValidationError

from foldwise.config.tables import FileConfig
from foldwise.config.validation import format_validation_error


@pytest.mark.parametrize("prefix", ["config: ", "--", ""])
def test_every_line_starts_with_the_prefix(prefix):
    with pytest.raises(ValidationError) as exception_info:
        FileConfig(decimal=";", encoding="klingon")
    assert format_validation_error(exception_info.value, prefix=prefix).splitlines() == [
        f"{prefix}file: this key is required.",
        f"{prefix}decimal: ';' is not allowed. The choices are '.', ','.",
        f"{prefix}encoding: unknown encoding 'klingon'.",
    ]

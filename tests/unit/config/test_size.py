import pytest
import yaml

from foldwise.config.size import check_config_size, checked
from foldwise.errors import InputError

DEEP_YAML = "drop: " + "[" * 50 + "]" * 50
EXPONENTIAL_YAML = "a0: &a0 [x, x]\n" + "".join(
    f"a{depth + 1}: &a{depth + 1} [{f'*a{depth}, ' * 100}]\n" for depth in range(3)
)
OVERSIZED_CONFIGS = [
    pytest.param(DEEP_YAML, "levels of nesting; the limit is 40", id="deep"),
    pytest.param(EXPONENTIAL_YAML, "values; the limit is 200,000", id="aliases"),
]


def test_small_config_file_is_accepted(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("drop: &names [a, b]\nkeep: *names")
    assert checked(str(path)) == str(path)


@pytest.mark.parametrize(("text", "message"), OVERSIZED_CONFIGS)
def test_oversized_config_file_exits(tmp_path, text, message):
    path = tmp_path / "config.yaml"
    path.write_text(text)
    with pytest.raises(SystemExit, match=message):
        checked(str(path))


@pytest.mark.parametrize(("text", "message"), OVERSIZED_CONFIGS)
def test_oversized_parsed_config_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        check_config_size(yaml.safe_load(text))

"""Reading a config file so that its values stay as they were typed.

YAML 1.1 reads an unquoted 02134 as 1116, 8:00 as 480, 1.10 as 1.1 and NO as False. Here such a value stays text, and
the schema converts it if its key takes a number or a boolean.
"""

import json
import math
from pathlib import Path
from typing import Any

import yaml

from foldwise.config.scalars import BooleanWord
from foldwise.errors import InputError

# With this key, Snakemake evaluates a config file's values as Python.
TEMPLATE_KEY = "__use_yte__"


class _ConfigLoader(yaml.SafeLoader):
    """A loader that converts a scalar only if its text can be recovered from the result."""


def _construct_number(loader: _ConfigLoader, node: yaml.ScalarNode) -> int | float | str:
    number: int | float = yaml.SafeLoader.yaml_constructors[node.tag](loader, node)
    is_special_float = isinstance(number, float) and not math.isfinite(number)
    return number if is_special_float or str(number) == node.value else str(node.value)


_ConfigLoader.add_constructor("tag:yaml.org,2002:int", _construct_number)
_ConfigLoader.add_constructor("tag:yaml.org,2002:float", _construct_number)
_ConfigLoader.add_constructor("tag:yaml.org,2002:bool", lambda loader, node: BooleanWord(node.value))
_ConfigLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)


def read_config_file(path: Path) -> dict[str, Any]:
    """Parse a YAML or JSON config file.

    Raises
    ------
    InputError
        If the file is unreadable, is not a mapping, is a template, or has a value that Snakemake's parser rejects.
    """
    try:
        text = path.read_text(encoding="utf-8")
        if path.suffix == ".json":
            raw_config = json.loads(text)
        else:
            yaml.safe_load(text)  # Snakemake parses the file too, and would show a traceback for 2024-13-01.
            raw_config = yaml.load(text, Loader=_ConfigLoader)
    except (yaml.YAMLError, ValueError, OSError) as error:
        raise InputError(f"{path} cannot be read: {error}. A value that is meant as text may need quotes.") from None
    if not isinstance(raw_config, dict):
        raise InputError(f"{path} must be a mapping of config keys to values.")
    if TEMPLATE_KEY in raw_config:
        raise InputError(f"{path} has the key {TEMPLATE_KEY}, which evaluates its values as Python. Remove it.")
    return raw_config

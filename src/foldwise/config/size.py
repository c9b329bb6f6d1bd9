"""Size checks that reject a config before anything traverses it.

Deep nesting would overflow the stack, and YAML aliases can expand exponentially.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from foldwise.config.loading import read_config_file
from foldwise.errors import InputError
from foldwise.utils.limits import Limit, check_limit


def check_config_size(raw_config: Mapping[str, Any]) -> None:
    """Raise `InputError` if a parsed config has too many values or is nested too deeply."""
    stack: list[tuple[Any, int]] = [(raw_config, 1)]
    value_count = 0
    while stack:
        value, depth = stack.pop()
        if isinstance(value, Mapping | list | tuple):
            value_count += len(value)
            _check_limits(value_count, depth, "The config")
            children = value.values() if isinstance(value, Mapping) else value
            stack += [(child, depth + 1) for child in children]


def checked(path: str) -> str:
    """Return `path` for a Snakefile's `configfile:` directive, or exit if the file is invalid or too large.

    Snakemake's own loader would hang or overflow the stack on such a file, and would execute a template. Every
    project's Snakefile imports this function, so its name and module are fixed.
    """
    try:
        _check_yaml_size(Path(path))
        read_config_file(Path(path))
    except (InputError, yaml.YAMLError, UnicodeError, OSError) as error:
        sys.exit(f"Error: {error}")
    return path


def _check_yaml_size(path: Path) -> None:
    """Measure a YAML file from the parser's flat event stream, without recursion and without expanding aliases."""
    sizes_by_anchor: dict[str, int] = {}
    open_collections: list[tuple[str | None, int]] = []  # the anchor, and `value_count` at the start
    value_count = 0
    with path.open(encoding="utf-8") as stream:
        for event in yaml.parse(stream):
            if isinstance(event, yaml.AliasEvent):
                value_count += sizes_by_anchor.get(str(event.anchor), 1)
            elif isinstance(event, yaml.ScalarEvent):
                value_count += 1
            elif isinstance(event, yaml.CollectionStartEvent):
                value_count += 1
                open_collections.append((event.anchor, value_count))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start_count = open_collections.pop()
                sizes_by_anchor[str(anchor)] = value_count - start_count + 1
            _check_limits(value_count, len(open_collections), path.name)


def _check_limits(value_count: int, depth: int, subject: str) -> None:
    check_limit(Limit.CONFIG_VALUES, value_count, subject, is_lower_bound=True)
    check_limit(Limit.NESTING_DEPTH, depth, subject, is_lower_bound=True)

"""Pipeline names as Snakemake wildcards.

Each axis is one wildcard. The value of `feature_set` is `NAME/`, or empty for the implicit feature set.
"""

from collections.abc import Mapping, Sequence

from foldwise.config.axes import ALL_FEATURES, AXIS_NAMES, FEATURE_SET_AXIS

WILDCARD_PATTERNS = dict.fromkeys(AXIS_NAMES, "[^/]+") | {FEATURE_SET_AXIS.name: "(?:[^/]+/)?"}


def format_wildcard_path(axis_names: Sequence[str], separator: str = "/") -> str:
    """Return a path pattern such as `{feature_set}{imputer}/{resampler}/{model}`. The feature set must be first."""
    feature_set_wildcard, *other_wildcards = (f"{{{axis_name}}}" for axis_name in axis_names)
    return feature_set_wildcard + separator.join(other_wildcards)


def parse_wildcards(wildcards: Mapping[str, str]) -> dict[str, str]:
    """Return the component names by axis name, for the axes among a job's wildcards."""
    return {name: value.removesuffix("/") or ALL_FEATURES for name, value in wildcards.items() if name in AXIS_NAMES}

"""Canonical names for the parameters of XGBoost and LightGBM.

Both accept any keyword, and silently ignore one that is unknown or that an alias overrides.
"""

import functools
from collections.abc import Collection
from typing import Any

lazy from lightgbm.basic import _ConfigAliases  # LightGBM has no public list of its parameters

from foldwise.errors import InputError
from foldwise.pipeline.construction import check_param_names, is_estimator_instance
from foldwise.pipeline.specs import Params


@functools.cache
def _get_canonical_names(template: Any) -> dict[str, str] | None:
    """Map each name that a booster accepts to the name under which it takes effect. None for any other estimator."""
    library = template.__module__.partition(".")[0]
    if library not in ("xgboost", "lightgbm"):
        return None
    canonical_names = {name: name for name in template().get_params()}
    if library == "lightgbm":
        for aliases in _ConfigAliases._get_all_param_aliases().values():
            preferred_names = [alias for alias in aliases if alias in canonical_names or alias == "verbose"]
            canonical_name = (preferred_names or aliases)[0]
            canonical_names |= dict.fromkeys(aliases, canonical_name)
    return canonical_names


def resolve_aliases(template: Any, params: Params, *, reserved_names: Collection[str]) -> Params:
    """Return `params` under the names that the registry's defaults and search spaces use.

    Parameters
    ----------
    template : class, function or estimator
        What the parameters are for. Unless it is a booster's class, `params` is returned unchanged.
    params : dict
        The user's parameters.
    reserved_names : collection of str
        The names that are valid although they are not the booster's.

    Raises
    ------
    InputError
        If a name is unknown, or if two names are aliases of one parameter.
    """
    if is_estimator_instance(template):
        return params
    canonical_names = _get_canonical_names(template)
    if canonical_names is None:
        return params

    check_param_names(params, {*canonical_names, *reserved_names})
    resolved_params = {}
    for name, value in params.items():
        canonical_name = canonical_names.get(name, name)
        if canonical_name in resolved_params:
            raise InputError(f"{canonical_name!r} is set twice, the second time as {name!r}.")
        resolved_params[canonical_name] = value
    return resolved_params

"""What the content key of a rule's jobs covers."""

from collections.abc import Callable, Collection
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CachePolicy:
    """Declares that a rule is deterministic, so that its outputs may be restored from the cache.

    A content key always covers the rule's params, and its script and those of all upstream rules, with their imports
    and library versions. The code of the grid's methods is not among those: a rule that runs it needs it in a param
    or in an input.

    Attributes
    ----------
    ignored_inputs : collection of str
        The inputs whose content is not part of the key, because a fingerprint among the other inputs or a param
        covers all that the script reads from them.
    gate_inputs : collection of str
        The inputs that only decide whether the job is executed. Neither they nor their rules are part of the key.
    wildcards : collection of str or None
        If not None, the result depends on no other wildcard and on no input's path, so that jobs can share it.
    get_untracked_params : callable
        Returns a JSON value with all else that the result depends on.
    """

    ignored_inputs: Collection[str] = ()
    gate_inputs: Collection[str] = ()
    wildcards: Collection[str] | None = None
    get_untracked_params: Callable[[], object] = lambda: None

"""The parameters of the built-in forests and boosters that follow the number of rows and of classes."""

import copy

from foldwise.boosting.early_stopping import BaggedEarlyStopping, EarlyStopping
from foldwise.boosting.libraries import LIBRARIES, STOPPING_ROUNDS, BoostingLibrary
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.specs import ModelSpec, Params, ResolvedModel
from foldwise.utils.class_count import MAX_ORDINARY_CLASS_COUNT, compute_class_factor

# The learning rate and the number of leaves at REFERENCE_ROW_COUNT rows. Both grow with the fourth root of the rows, up
# to MAX_GROWTH times: a higher rate bounds the time, and more rows support more leaves.
REFERENCE_ROW_COUNT = 15_000
REFERENCE_LEARNING_RATE = 0.12
REFERENCE_LEAF_COUNT = 24
MAX_GROWTH = 2
MAX_ROUND_COUNT = 1_000

# A round adds a tree per class, and each class has fewer rows. So many classes multiply the learning rate, and divide
# the leaves, by these powers of their class factor.
CLASS_RATE_EXPONENT = 0.75
CLASS_LEAF_EXPONENT = 0.5
# They also divide STOPPING_ROUNDS by that factor, down to this.
MIN_STOPPING_ROUNDS = 5

# A node of a scikit-learn tree holds a record and a float per class. With many classes, a tree gets about as many bytes
# per row as a fully grown one of MAX_ORDINARY_CLASS_COUNT classes takes, for a row count within these bounds.
NODE_RECORD_BYTES = 64
NODE_BYTES_PER_CLASS = 8
TREE_BYTES_PER_ROW = 200
MIN_FOREST_ROW_COUNT = 10_000
MAX_FOREST_ROW_COUNT = 50_000

# A bagged booster also tries trees with this many times fewer, and more, leaves.
LEAF_COUNT_FACTOR = 3
BAG_RATE_DIVISOR = 2.5

# If the config sets one of these parameters, the number of rounds is the user's.
FIXED_LENGTH_PARAMS = {"n_estimators", "early_stopping_round", "early_stopping_rounds"}
DEPTH_PARAMS = {"num_leaves", "max_depth", "max_leaves"}


def adapt_capacity(model: ResolvedModel, spec: ModelSpec, context: StepContext) -> ResolvedModel:
    """Return `model`, which was resolved from `spec`, with the defaults for the rows and classes of `context`."""
    if spec.explainer == "forest":
        return _limit_leaves(model, context)
    return _add_early_stopping(model, LIBRARIES.get(spec.boosting_library), context)


def limit_bag_count(bag_count: int, class_count: int) -> int:
    """Return the number of boosters that have about as many trees as `bag_count` boosters of few classes, or 0."""
    return round(bag_count / compute_class_factor(class_count))


def _limit_leaves(model: ResolvedModel, context: StepContext) -> ResolvedModel:
    """Bound the memory of a forest of many classes."""
    class_count = len(context.classes)
    if class_count <= MAX_ORDINARY_CLASS_COUNT:
        return model
    row_count = MIN_FOREST_ROW_COUNT
    if context.large_table is not None:
        row_count = min(max(context.large_table.row_count, MIN_FOREST_ROW_COUNT), MAX_FOREST_ROW_COUNT)
    node_count = TREE_BYTES_PER_ROW * row_count // (NODE_RECORD_BYTES + NODE_BYTES_PER_CLASS * class_count)
    return copy.replace(model, defaults=model.defaults | {"max_leaf_nodes": node_count // 2})


def _add_early_stopping(model: ResolvedModel, library: BoostingLibrary | None, context: StepContext) -> ResolvedModel:
    """Return `model` with early stopping and a large table's defaults, or unchanged if it cannot stop early."""
    if library is None or context.large_table is None or not _allows_early_stopping(library, model.params):
        return model
    growth = _compute_growth(context.large_table)
    class_factor = compute_class_factor(len(context.classes))
    leaf_count = round(REFERENCE_LEAF_COUNT * growth / class_factor**CLASS_LEAF_EXPONENT)
    defaults = model.defaults | library.defaults | library.get_depth_params(leaf_count)
    learning_rate = min(REFERENCE_LEARNING_RATE * growth * class_factor**CLASS_RATE_EXPONENT, library.max_learning_rate)
    defaults |= {"n_estimators": MAX_ROUND_COUNT, "learning_rate": round(learning_rate, 2)}
    if class_factor > 1:
        defaults |= library.get_many_class_params(class_factor)
    stopping_rounds = STOPPING_ROUNDS
    if "learning_rate" not in model.params:
        stopping_rounds = max(round(STOPPING_ROUNDS / class_factor), MIN_STOPPING_ROUNDS)

    refit = context.large_table.is_time_ordered
    early_stopping = EarlyStopping(library=library, stopping_rounds=stopping_rounds, refit=refit)
    if context.bag_count:
        defaults |= library.bag_defaults
        early_stopping = BaggedEarlyStopping(
            library=library,
            stopping_rounds=stopping_rounds,
            bag_count=context.bag_count,
            depths=_list_depths(library, leaf_count, model.params),
            max_rate_divisor=1 if "learning_rate" in model.params else BAG_RATE_DIVISOR,
        )
    wrapper_params = model.wrapper_params | {"early_stopping": early_stopping}
    return copy.replace(model, defaults=defaults, wrapper_params=wrapper_params)


def drop_length_params(params: Params) -> Params:
    """Return the result of a search without the number of rounds and the learning rate, which a bag sets itself."""
    dropped_names = FIXED_LENGTH_PARAMS | {"learning_rate"}
    return {name: value for name, value in params.items() if name.rpartition(".")[2] not in dropped_names}


def _allows_early_stopping(library: BoostingLibrary, params: Params) -> bool:
    return library.supports_params(params) and FIXED_LENGTH_PARAMS.isdisjoint(params) and not params.get("as_frame")


def _compute_growth(table: LargeTable) -> float:
    return float(min((table.row_count / REFERENCE_ROW_COUNT) ** 0.25, MAX_GROWTH))


def _list_depths(library: BoostingLibrary, leaf_count: int, params: Params) -> list[Params]:
    """Return the depths that a bagged booster tries, which is only the user's if `params` sets one."""
    if not DEPTH_PARAMS.isdisjoint(params):
        return [{}]
    leaf_counts = [leaf_count // LEAF_COUNT_FACTOR, leaf_count, leaf_count * LEAF_COUNT_FACTOR]
    return [library.get_depth_params(count) for count in leaf_counts]

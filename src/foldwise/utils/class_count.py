"""The number of classes above which a method limits its size, so that its cost does not outgrow the classes."""

MAX_ORDINARY_CLASS_COUNT = 10


def compute_class_factor(class_count: int) -> float:
    """Return `class_count` as a multiple of `MAX_ORDINARY_CLASS_COUNT`, but at least 1."""
    return max(class_count / MAX_ORDINARY_CLASS_COUNT, 1)

"""Class labels, and their numbers."""

from collections.abc import Iterable, Sequence

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MAX_CLASSES

Label = int | str

NONE = "none"


def is_none(label: object) -> bool:
    """Whether this is the class of everything that is not an action."""
    return isinstance(label, str) and label.casefold() == NONE


def encode_labels(
    labels: Iterable[Label], clips: int, known: Sequence[Label] = ()
) -> tuple[tuple[Label, ...], np.ndarray]:
    """The sorted classes, the `known` ones included, and the place of each label among them."""
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if len(plain) != clips or not plain:
        raise EdedError(f"got {clips} clips and {len(plain)} labels; give a label for each clip")
    if not is_uniform(every := [*plain, *known]):
        raise EdedError("labels must be all integers or all strings")
    require_classes(every, "labels")
    if all(map(is_none, every)):
        raise EdedError("labels: every clip is of the class none; give clips of an action")
    classes = tuple(sorted(set(every)))
    return classes, np.array([classes.index(label) for label in plain])


def require_classes(labels: Sequence[Label], name: object) -> None:
    """Refuse too few or too many classes, blaming `name`."""
    count = len(set(labels))
    if count == 0:
        raise EdedError(f"{name}: no clips to learn from; add some")
    if count == 1:
        raise EdedError(f"{name}: one class only ({labels[0]}); give clips of at least two")
    if count > MAX_CLASSES:
        raise EdedError(f"{name}: {count} classes are too many; a model holds {MAX_CLASSES}")


def is_uniform(labels: Iterable[object]) -> bool:
    return {type(label) for label in labels} in ({int}, {str})

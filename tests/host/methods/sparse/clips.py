"""Small generated clips, and a small model of them."""

from functools import cache

from eded import SparseRecognizer
from eded.host.video.gestures import gesture_clip

SMALL = {"templates": 24, "prototypes": 64, "words": 4, "jobs": 1}


@cache
def clip(name, person):
    return gesture_clip(name, person, frames=20, size=(96, 72))


def training_set(names, people=(0, 1, 2)):
    pairs = [(clip(name, person), name) for name in names for person in people]
    return tuple(map(list, zip(*pairs, strict=True)))


def fitted(names, people=(0, 1, 2), **parameters):
    return SparseRecognizer(**SMALL | parameters).fit(*training_set(names, people))


def stored(recognizer):
    """Each class's dictionary as bytes."""
    return {
        label: each.atoms.tobytes() + each.usage.tobytes()
        for label, each in recognizer.dictionaries_.items()
    }

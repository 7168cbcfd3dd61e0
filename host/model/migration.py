"""Bringing models of the default method up to the current format, as they load."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from eded.golden import Rule
from eded.golden import config as c
from eded.host.archive import FORMAT, Archive
from eded.host.dataset.labels import is_none

_WINDOW_STEPS = 8  # over which format 1 took its matches, to find events
# What a setting was before there was a choice.
_LATER_SETTINGS = {
    "states": 1,
    "adapt": False,
    "deflicker": False,
    "portrait": False,
    "row_gain": False,
}


def current(archive: Archive) -> Archive:
    if archive.version == FORMAT:
        return archive
    if archive.version == 1:
        archive = _with_rule(archive)
    old = archive.settings
    settings = {**old, "config": current_config(old["config"]), "rule": {"turn": 0, **old["rule"]}}
    return Archive(archive.method, settings, archive.arrays)


def current_config(config: Mapping[str, Any]) -> dict[str, Any]:
    return {**_LATER_SETTINGS, **config}


def _with_rule(archive: Archive) -> Archive:
    """Format 1 has one state, with a whole clip as its only hop.

    Its events come from the integer rule, with its old least score. Its floating-point
    `window_weights` and `window_bias` go unused.
    """
    old, arrays = dict(archive.settings), archive.arrays
    detection = old.pop("detection", None)
    none = next((place for place, label in enumerate(old["classes"]) if is_none(label)), None)
    rule = Rule(
        hop=_WINDOW_STEPS,
        event_threshold=_event_threshold(detection) if detection else 0,
        leak=0,
        rest=2,
        gap=1,
        pause=4,
        none=none,
    )
    return Archive(
        archive.method,
        {**old, "rule": asdict(rule)},
        {
            "prototypes": arrays["prototypes"],
            "weights": arrays["weights"].reshape(len(old["classes"]), 1, -1),
            "bias": arrays["bias"].reshape(-1, 1),
        },
    )


def _event_threshold(detection: dict[str, float]) -> int:
    score = detection["least_score"] / detection["clip_unit"]
    if not abs(score) <= c.MAX_BIAS:
        raise ValueError("the detection settings are out of range")
    return round(score / c.THRESHOLD_STEP) * c.THRESHOLD_STEP

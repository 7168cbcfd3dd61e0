"""Small generated videos whose actions differ only in the order of their parts."""

import numpy as np

from eded.golden import Config
from eded.host.features.patches import PatchFeatures
from eded.host.video import write_video
from eded.host.video.gestures import RATE

FEATURES = PatchFeatures(Config(width=64, height=64))
WAYS = {"up": (0, -1), "down": (0, 1), "right": (1, 0)}
ACTIONS = {"rise": ("up", "right", "down"), "dip": ("down", "right", "up")}
REST = 30  # frames


def perform(actions, person, rest=0):
    """Frames of a patterned square that makes the moves, and each action's (label, start, end)."""
    random = np.random.default_rng(person)
    square = random.integers(100, 250, (6, 6), np.uint8).repeat(3, 0).repeat(3, 1)
    moves, spans = [(0, 0)] * max(1, rest), []
    for action in actions:
        start, length = len(moves), random.integers(11, 15)
        moves += [WAYS[way] for way in ACTIONS[action] for _ in range(length)]
        spans.append((action, float(start / RATE), float(len(moves) / RATE)))
        moves += [(0, 0)] * rest
    scene = np.full((64, 64), 40, np.uint8)
    scene[23:41, 2:20] = square
    return np.array([np.roll(scene, at, (1, 0)) for at in np.cumsum(moves, axis=0)]), spans


def clips(people):
    pairs = [(perform([action], person)[0], action) for person in people for action in ACTIONS]
    return [clip for clip, _ in pairs], [label for _, label in pairs]


def write_recordings(folder, people):
    """A video a person, and their table."""
    lines = ["video,label,start,end"]
    for person in range(people):
        frames, spans = perform(["rise", "dip"], person, REST)
        write_video(folder / f"p{person}_long.mp4", frames, RATE)
        lines += [f"p{person}_long.mp4,{label},{start},{end}" for label, start, end in spans]
    (folder / "segments.csv").write_text("\n".join(lines))
    return folder / "segments.csv"

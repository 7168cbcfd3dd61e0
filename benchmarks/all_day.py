"""Left on all day: gestures found once, and false alarms an hour, on unseen groups."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import board_settings, data_folder
from eded import Recognizer
from eded.host.dataset import expand, scan
from eded.host.dataset.labels import NONE
from eded.host.dataset.segments import read_segments
from eded.host.detection.events import Event
from eded.host.evaluation.events import evaluate_detection
from eded.host.runtime.threads import in_threads
from eded.host.video import probe, read_frames

OPPOSITES = {"left": "right", "right": "left", "up": "down", "down": "up"}
COMMANDS = ("swipe-left", "swipe-right", "wave", "draw-circle-cw", "draw-x", "push")
QUICK_SECONDS = 0.8


def events_in(recognizer: Recognizer, frames: np.ndarray) -> list[Event]:
    """With a second of stillness either side."""
    second = round(recognizer.frame_rate)
    return list(recognizer.detect(np.pad(frames, [(second, second), (0, 0), (0, 0)], "edge")))


def labels_in(recognizer: Recognizer, frames: np.ndarray) -> list[object]:
    return [event.label for event in events_in(recognizer, frames)]


def frames_of(recognizer: Recognizer, clip: Path) -> np.ndarray:
    return np.array(list(read_frames(clip, recognizer.frame_rate)))


def swipes(root: Path, seeds: range, settings: dict[str, Any], *, with_none: bool) -> None:
    data = scan(root / "finger-gestures")
    clips, labels, groups = map(np.array, (data.clips, data.labels, data.groups))
    everyday = expand([root / "everyday"])
    falls = sorted((root / "ceiling-falls").glob("*.mp4"))
    counts: Counter[str] = Counter()
    hours, delays = 0.0, []
    for seed, (fold, group) in product(seeds, enumerate(sorted(set(groups)))):
        learned = (groups != group) & np.isin(labels, [*OPPOSITES, *[NONE] * with_none])
        room = _half(everyday, fold) if with_none else []
        recognizer = Recognizer(seed=seed, **settings)
        recognizer.fit([*clips[learned], *room], [*labels[learned], *[NONE] * len(room)])

        unseen = [video for video in everyday + falls if video not in room]
        hours += sum(probe(video).claimed_seconds for video in unseen) / 3600
        counts["alarms"] += sum(_count_events(recognizer, unseen))
        own = (groups == group) & np.isin(labels, list(OPPOSITES))
        for clip, label in zip(clips[own], labels[own], strict=True):
            frames, rate = frames_of(recognizer, clip), float(recognizer.frame_rate)
            quick = np.linspace(0, len(frames) - 1, round(QUICK_SECONDS * rate)).round().astype(int)
            events = events_in(recognizer, frames)
            delays += [event.at - 1 - len(frames) / rate for event in events if event.at]
            counts["swipes"] += 1
            counts["once"] += [event.label for event in events] == [label]
            counts["quick"] += labels_in(recognizer, frames[quick]) == [label]
            there_and_back = np.concatenate([frames, frames[::-1]])
            counts["opposite"] += OPPOSITES[label] in labels_in(recognizer, there_and_back)
    once, quick, opposite = (
        counts[key] / counts["swipes"] for key in ("once", "quick", "opposite")
    )
    print(
        f"Four swipes, {'with' if with_none else 'no'} none: found once {once:.1%}, "
        f"{counts['alarms'] / hours:.1f} alarms an hour in {hours:.1f} h; "
        f"retimed to {QUICK_SECONDS} s {quick:.1%}; opposite on the way back {opposite:.1%}; "
        f"seconds after the clip's end: median {np.median(delays):.2f}, worst {max(delays):.2f}",
        flush=True,
    )


def _half(videos: list[Path], which: int) -> list[Path]:
    """Every other person of KTH, and every other recording of the room."""
    keys = [video.stem if video.stem.startswith("room") else video.stem[:5] for video in videos]
    places = np.unique(keys, return_inverse=True)[1]
    return [video for video, place in zip(videos, places, strict=True) if place % 2 == which]


def _count_events(recognizer: Recognizer, videos: Iterable[Path]) -> Iterator[int]:
    return in_threads(lambda video: len(list(recognizer.detect(video))), videos, None)


def commands(root: Path, seeds: range, settings: dict[str, Any]) -> None:
    data = scan(root / "utd-depth")
    labels, groups = np.where(np.isin(data.labels, COMMANDS), data.labels, NONE), data.groups
    clips = np.array(Recognizer(**settings).prepare(data.clips))
    once, alarmed = [], []
    for seed, person in product(seeds, sorted(set(groups))):
        own = np.array(groups) == person
        recognizer = Recognizer(seed=seed, **settings).fit(clips[~own], labels[~own])
        for index in np.flatnonzero(own):
            found = labels_in(recognizer, frames_of(recognizer, data.clips[index]))
            if labels[index] == NONE:
                alarmed.append(bool(found))
            else:
                once.append(found == [labels[index]])
    print(
        f"utd-depth, six commands: found once {np.mean(once):.1%}; "
        f"other actions that raise an event {np.mean(alarmed):.1%}",
        flush=True,
    )


def falls(root: Path, seeds: range, settings: dict[str, Any]) -> None:
    data = read_segments(root / "ceiling-falls" / "segments.csv")
    results = [
        evaluate_detection(Recognizer(seed=s, **settings), data, by_group=True) for s in seeds
    ]
    precision = np.mean([result.mean_average_precision(0.2) for result in results])
    print(f"ceiling-falls, one day left out: average precision {precision:.2f}", flush=True)


def main() -> None:
    parts = {
        "swipes": lambda *given: swipes(*given, with_none=False),
        "swipes-none": lambda *given: swipes(*given, with_none=True),
        "commands": commands,
        "falls": falls,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+")
    parser.add_argument("--board", help="use this board's model")
    parser.add_argument("--seeds", type=int, default=3)
    root, given = data_folder(parser), parser.parse_args()
    settings = board_settings(given.board)
    for name in given.only or parts:
        parts[name](root, range(given.seeds), settings)


if __name__ == "__main__":
    main()

"""Detection with default settings, on actors and scenes left out of training."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import data_folder
from benchmarks.long_videos import RATE, compose
from benchmarks.scenes import photographs
from eded import Recognizer
from eded.host.dataset import expand, group_of, scan
from eded.host.dataset.labels import NONE
from eded.host.dataset.segments import read_segments
from eded.host.detection.events import Event
from eded.host.evaluation.events import DetectionEvaluation, evaluate_detection
from eded.host.features.boxes import Box, enclosing


def box_iou(one: Box, other: Box) -> float:
    _, _, width, height = enclosing([one, other])
    shared = max(0, one[2] + other[2] - width) * max(0, one[3] + other[3] - height)
    return shared / (one[2] * one[3] + other[2] * other[3] - shared)


def box_hits(events: list[Event], truth: np.ndarray) -> Iterator[bool | None]:
    """For each frame of an action: whether its box overlaps the mask's by half, if it has one."""
    for number in np.flatnonzero(truth.any(axis=1)):
        time = number / float(RATE)
        boxes = [event.box_at(time) for event in events if event.start <= time <= event.end]
        yield bool(box_iou(boxes[0], truth[number]) >= 0.5) if boxes else None


def report(title: str, result: DetectionEvaluation) -> None:
    hits = [
        hit
        for video, events in result.found.items()
        for hit in box_hits(events, np.load(video.with_suffix(".npy")))
    ]
    right, boxed = hits.count(True), len(hits) - hits.count(None)
    print(
        f"{title:32} mAP {result.mean_average_precision(0.2):.3f} at 20%, "
        f"{result.mean_average_precision(0.5):.3f} at 50%; "
        f"{result.false_alarms_a_minute:.2f} false alarms a minute; boxes right in "
        f"{right / boxed:.1%} of frames with an event, {right / len(hits):.1%} of all",
        flush=True,
    )


def weizmann(root: Path, seed: int) -> None:
    clips = scan(root / "weizmann")
    for name, over_photographs in [("own scene", False), ("photographs", True)]:
        with tempfile.TemporaryDirectory() as folder:
            table = compose(root, Path(folder), over_photographs=over_photographs, seed=seed)
            long = read_segments(table)
            for source, data in [("clips", clips), ("the CSV", long)]:
                result = evaluate_detection(Recognizer(seed=seed), data, test=long, by_group=True)
                report(f"{name}, trained on {source}", result)


def trimmed(root: Path, seed: int) -> None:
    """Boxes in the original clips, whose empty scene is never shown."""
    data, hits = scan(root / "weizmann"), {}
    clips, labels = np.array(Recognizer().prepare(data.clips)), np.array(data.labels)
    with np.load(root / "weizmann-masks.npz") as masks:
        for actor in sorted(set(data.groups)):
            own = np.array(data.groups) == actor
            recognizer = Recognizer(seed=seed).fit(clips[~own], labels[~own])
            for index in np.flatnonzero(own):
                clip = data.clips[index]
                truth = [cv2.boundingRect(mask.astype(np.uint8)) for mask in masks[clip.stem]]
                found = box_hits(list(recognizer.detect(clip)), np.array(truth))
                hits.setdefault(data.labels[index], []).extend(map(bool, found))
    each = ", ".join(f"{label} {np.mean(hits[label]):.0%}" for label in sorted(hits))
    print(f"Trimmed: boxes right in {np.mean(np.hstack([*hits.values()])):.1%} of frames; {each}")


def ut_interaction(root: Path, seed: int) -> None:
    data, idle = scan(root / "ut-interaction"), expand([root / "ut-none"])
    paths, labels = data.clips + idle, np.array(data.labels + [NONE] * len(idle))
    clips, groups = np.array(Recognizer().prepare(paths)), np.array(list(map(group_of, paths)))
    for title, usable in [("with", np.ones(len(paths), bool)), ("without", labels != NONE)]:
        best = np.full(len(paths), NONE, object)
        for scene in sorted(set(groups)):
            training = usable & (groups != scene)
            recognizer = Recognizer(seed=seed).fit(clips[training], labels[training])
            for index in np.flatnonzero(groups == scene):
                if events := list(recognizer.detect(paths[index])):
                    best[index] = max(events, key=lambda event: event.score).label
        action = labels != NONE
        print(
            f"UT-Interaction {title} ut-none in training: the best event has the right label in "
            f"{np.mean((best == labels)[action]):.1%} of actions, "
            f"{np.mean(best[action] != NONE):.1%} raise an event, "
            f"and so do {np.mean(best[~action] != NONE):.1%} of the none clips",
            flush=True,
        )


def noise_videos() -> Iterator[np.ndarray]:
    """Flat and photographed scenes under white and blurred noise, from none to saturating."""
    random, pictures = np.random.default_rng(0), photographs()
    for scene in [np.full((120, 160), 128), *(p[50:170, 100:260] for p in pictures[1:7:2])]:
        for blur in (0.01, 1.2, 3.0):
            white = random.standard_normal((250, 120, 160), np.float32)
            noise = np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame in white])
            noise /= noise.std()
            for level in (0, 2, 4, 6, 9, 14, 25, 60, 200):
                yield (scene.astype(np.float32) + level * noise).clip(0, 255).astype(np.uint8)


def unknown(root: Path, seed: int) -> None:
    data = scan(root / "weizmann")
    recognizer = Recognizer(seed=seed).fit(data.clips, data.labels)
    for title, videos in [
        ("still and noise-only videos", noise_videos()),
        ("ut-none clips", expand([root / "ut-none"])),
        ("UT-Interaction clips", expand([root / "ut-interaction"])),
        ("J-HMDB clips", expand([root / "jhmdb"])),
    ]:
        alarms = [bool(list(recognizer.detect(video))) for video in videos]
        print(f"Weizmann's model raises an event in {sum(alarms)} of {len(alarms)} {title}")


def main() -> None:
    parts = {"weizmann": weizmann, "trimmed": trimmed, "ut": ut_interaction, "unknown": unknown}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    root, given = data_folder(parser), parser.parse_args()
    for name in [given.only] if given.only else parts:
        parts[name](root, given.seed)


if __name__ == "__main__":
    main()

"""The figures of docs/interaction.md."""

import argparse
import csv
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupKFold

import eded
from benchmarks import interaction_scenes
from benchmarks.data import FOLDS, data_folder
from eded.host.dataset import Dataset, scan
from eded.host.evaluation import fit_fold
from eded.host.features.boxes import box_iou
from eded.host.methods.interaction.recognizer import Chosen
from eded.host.runtime.cache import scratch_cache
from eded.host.video import read_frames

OBJECT_CLASSES = (
    *("brush_hair", "catch", "golf", "kick_ball"),
    *("pour", "shoot_bow", "shoot_gun", "swing_baseball"),
)
OBJECT_CUES, OTHER_CUES = ("object", "relation", "interaction"), ("scene", "pose", "track")
RATE = Fraction(25)  # J-HMDB's
# Model-labelled, in one frame near the middle of each clip, unless that frame hides the brush,
# ball, club, bottle, bow, gun or bat. A ball to be struck and a glass being filled count too.
BOXES = Path(__file__).with_name("interaction_boxes.csv")
HIT = 0.3  # overlap; the boxes are rough, and many are thin or a dozen pixels wide


def object_clips(data: Path) -> Dataset:
    every = scan(data / "jhmdb")
    rows = zip(every.clips, every.labels, every.groups, strict=True)
    return Dataset(*map(list, zip(*(row for row in rows if row[1] in OBJECT_CLASSES), strict=True)))


def middle_frame(clip: Path) -> eded.Still:
    frames = list(read_frames(clip, RATE, colour=True))
    return eded.Still(frames[len(frames) // 2])


def chosen_overlap(chosen: Chosen, truth: np.ndarray) -> float:
    """With a synthetic scene's true object, as a mean over the frames."""
    frames = np.rint(chosen.pair.times * float(interaction_scenes.RATE)).astype(int)
    return float(box_iou(chosen.pair.object, truth[frames]).mean())


def marked_boxes() -> dict[str, np.ndarray]:
    """By class and file stem: [object, seconds x y width height]."""
    marked = defaultdict(list)
    with BOXES.open(newline="") as file:
        for row in csv.DictReader(file):
            marked[row["clip"]].append([row[n] for n in ("seconds", "x", "y", "width", "height")])
    return {clip: np.array(rows, float) for clip, rows in marked.items()}


def marked_overlaps(chosen: Sequence[Chosen]) -> dict[str, np.ndarray]:
    """By class, how well each marked clip's chosen box overlaps its best marked one."""
    marked, overlaps = marked_boxes(), defaultdict(list)
    for each in chosen:
        if (rows := marked.get(f"{each.label}/{each.clip.stem}")) is not None:
            box = np.array([np.interp(rows[0, 0], each.pair.times, v) for v in each.pair.object.T])
            overlaps[each.label].append(box_iou(box, rows[:, 1:]).max())
    return {label: np.array(values) for label, values in overlaps.items()}


def votes(method: eded.InteractionRecognizer, clips: Sequence, data: Dataset) -> dict[str, float]:
    """The share of held-out clips that each cue gets right, and that their sum does."""
    right = defaultdict[str, float](float)
    for kept, held in GroupKFold(FOLDS["jhmdb"]).split(data.labels, groups=data.groups):
        fold = fit_fold(method, clips, data.labels, kept)
        for index in held:
            own = fold.cue_scores(clips[index])
            for cue, scores in {**own, "sum": sum(own.values())}.items():
                right[cue] += (fold.classes_[scores.argmax()] == data.labels[index]) / len(clips)
    return right


Methods = Sequence[eded.InteractionRecognizer]  # one for each seed


def compare(methods: Methods, clips: Sequence, data: Dataset) -> Iterator[str]:
    """Each choice of cues is trained on its own. The seed affects only those of objects."""
    clips = methods[0].prepare(clips)
    others = votes(clone(methods[0]).set_params(cues=OTHER_CUES), clips, data)
    yield f"without objects {others['sum']:.1%}"
    for name, cues in (("objects alone", OBJECT_CUES), ("all", OBJECT_CUES + OTHER_CUES)):
        found = [votes(clone(each).set_params(cues=cues), clips, data) for each in methods]
        means = (f"{cue} {np.mean([each[cue] for each in found]):.1%}" for cue in found[0])
        yield f"{name}: {', '.join(means)}; by seed {[round(100 * f['sum'], 1) for f in found]}"


def videos(methods: Methods, data: Path, _: Path) -> Iterator[str]:
    clips = object_clips(data)
    return compare(methods, clips.clips, clips)


def stills(methods: Methods, data: Path, scratch: Path) -> Iterator[str]:
    clips = object_clips(data)
    files = [scratch / f"{clip.stem}_{n}.png" for n, clip in enumerate(clips.clips)]
    for file, still in zip(files, map(middle_frame, clips.clips), strict=True):
        cv2.imwrite(str(file), still.image[..., ::-1])
    return compare(methods, files, clips)


def boxes(methods: Methods, data: Path, _: Path) -> Iterator[str]:
    clips = object_clips(data)
    prepared = methods[0].prepare(clips.clips)
    found = [marked_overlaps(each.fit(prepared, clips.labels).chosen_) for each in methods]
    for label in OBJECT_CLASSES:
        overlaps = np.array([each[label] for each in found])
        yield (
            f"{label}: {np.mean(overlaps >= HIT):.0%} of {overlaps.shape[1]} clips, by seed "
            f"{np.sum(overlaps >= HIT, axis=1)}; {np.mean(overlaps >= 0.5):.0%} overlap by a half"
        )


def synthetic(methods: Methods, data: Path, scratch: Path) -> Iterator[str]:
    """Each seed draws other objects. A hit overlaps the true one by a half."""
    for method in methods:
        for kind, each, frames in (("stills", 20, 1), ("videos", 10, interaction_scenes.FRAMES)):
            scenes = interaction_scenes.scenes(data, each, frames, method.seed + 2)
            made = [(s.save(scratch / kind / str(method.seed)), s.label, s.thing) for s in scenes]
            files, labels, truths = zip(*made, strict=True)
            chosen = method.fit(files, labels).chosen_
            hits = np.array(list(map(chosen_overlap, chosen, truths))) >= 0.5
            yield f"seed {method.seed}: chosen in {hits.sum()} of {len(hits)} {kind}"


def speed(methods: Methods, data: Path, _: Path) -> Iterator[str]:
    """From an empty cache, once the networks are built."""
    clips = object_clips(data)
    files, labels = clips.clips[::16], clips.labels[::16]
    model = methods[0].fit(files, labels)
    with scratch_cache():
        model.predict(files[:1])
    for name, inputs in (("still", list(map(middle_frame, files))), ("clip", files)):
        with scratch_cache():
            start = time.process_time()
            model.predict(inputs)
        yield f"{1000 * (time.process_time() - start) / len(inputs):.0f} CPU-ms to label a {name}"


def main() -> None:
    parts = {part.__name__: part for part in (boxes, videos, stills, synthetic, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, help="only this one")
    parser.add_argument("--candidates", default=eded.InteractionRecognizer().candidates)
    parser.add_argument("--seeds", type=int, default=3)
    data, options = data_folder(parser), parser.parse_args()
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", eded.EdedWarning)
    methods = [
        eded.InteractionRecognizer(rate=RATE, candidates=options.candidates, seed=seed)
        for seed in range(options.seeds)
    ]
    for name in [options.part] if options.part else parts:
        with tempfile.TemporaryDirectory() as scratch:
            for line in parts[name](methods, data, Path(scratch)):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()

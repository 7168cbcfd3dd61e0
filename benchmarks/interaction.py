"""The figures of docs/interaction.md."""

import argparse
import os
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from sklearn.model_selection import GroupKFold

import eded
from benchmarks import interaction_scenes
from benchmarks.data import data_folder
from eded.host.dataset import Dataset, scan
from eded.host.evaluation import evaluate, fit_fold
from eded.host.features.boxes import box_iou
from eded.host.features.people.detector import load_detector
from eded.host.features.people.shots import People
from eded.host.learning.svm import LinearSvm
from eded.host.methods.interaction.recognizer import Chosen
from eded.host.video import read_frames, timed_frames

OBJECT_CLASSES = (
    *("brush_hair", "catch", "golf", "kick_ball"),
    *("pour", "shoot_bow", "shoot_gun", "swing_baseball"),
)
RATE, FOLDS = Fraction(30), 5
SEEDS = (1, 2, 3)  # of the synthetic scenes; the settings were chosen on another


def object_clips(data: Path) -> Dataset:
    every = scan(data / "jhmdb")
    rows = zip(every.clips, every.labels, every.groups, strict=True)
    return Dataset(*map(list, zip(*(row for row in rows if row[1] in OBJECT_CLASSES), strict=True)))


def middle_frame(clip: Path) -> eded.Still:
    frames = list(read_frames(clip, RATE, colour=True))
    return eded.Still(frames[len(frames) // 2])


def chosen_overlap(chosen: Chosen, truth: np.ndarray) -> float:
    """With the true object, as a mean over the frames."""
    frames = np.rint(chosen.pair.times * float(interaction_scenes.RATE)).astype(int)
    return float(box_iou(chosen.pair.object, truth[frames]).mean())


def each_cue(clips: Sequence, data: Dataset) -> None:
    method, right = eded.InteractionRecognizer(rate=RATE, jobs=1), Counter[str]()
    prepared = method.prepare(clips)
    for kept, held in GroupKFold(FOLDS).split(data.labels, groups=data.groups):
        fold = fit_fold(method, prepared, data.labels, kept)
        for index in held:
            votes = fold.cue_scores(prepared[index])
            without = sum(votes.get(cue, 0) for cue in ("scene", "pose", "track"))
            votes |= {"without objects": without, "all": sum(votes.values())}
            for cue, own in votes.items():
                right[cue] += fold.classes_[own.argmax()] == data.labels[index]
    print(", ".join(f"{cue} {count / len(clips):.1%}" for cue, count in right.items()))


def gist(picture: np.ndarray) -> np.ndarray:
    """Oliva and Torralba's: Gabor energy at 4 scales and 8 orientations, in 4×4 cells."""
    grey = np.log1p(cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA).mean(axis=2))
    grey -= cv2.GaussianBlur(grey, (0, 0), 4)
    grey /= 0.2 + np.sqrt(cv2.GaussianBlur(grey**2, (0, 0), 4))
    waves = np.add.outer(1j * np.fft.fftfreq(64), np.fft.fftfreq(64))
    radii = abs(waves) / (0.3 / 1.85 ** np.arange(4))[:, None, None, None]
    angles = np.angle(waves * np.exp(1j * np.pi * np.arange(8) / 8)[:, None, None])
    energy = abs(
        np.fft.ifft2(np.fft.fft2(grey) * np.exp(-3.5 * (radii - 1) ** 2 - 6.3 * angles**2))
    )
    cells = np.sqrt(energy.reshape(-1, 4, 16, 4, 16).mean(axis=(2, 4))).ravel()
    return (cells / np.linalg.norm(cells)).astype(np.float32)


def stills(data: Path, scratch: Path) -> None:
    clips = object_clips(data)
    pictures = list(map(middle_frame, clips.clips))
    files = [scratch / f"{clip.stem}_{n}.png" for n, clip in enumerate(clips.clips)]
    for file, still in zip(files, pictures, strict=True):
        cv2.imwrite(str(file), still.image[..., ::-1])
    each_cue(files, clips)
    chosen = eded.InteractionRecognizer(rate=RATE, jobs=1).fit(files, clips.labels).chosen_
    boxes = (each.pair.person[0].astype(int) for each in chosen)
    wholes = [still.image for still in pictures]
    people = [p[y : y + h, x : x + w] for p, (x, y, w, h) in zip(wholes, boxes, strict=True)]
    targets = np.unique(clips.labels, return_inverse=True)[1]
    for name, crops in (("scene", wholes), ("pose", people)):
        vectors, right = np.array(list(map(gist, crops))), 0
        for kept, held in GroupKFold(FOLDS).split(targets, groups=clips.groups):
            margins = LinearSvm.fit(vectors[kept], targets[kept]).margins(vectors[held])
            right += np.sum(margins.argmax(axis=1) == targets[held])
        print(f"{name} from GIST {right / len(targets):.1%}")


def videos(data: Path, _: Path) -> None:
    clips = object_clips(data)
    each_cue(clips.clips, clips)


def all_classes(data: Path, _: Path) -> None:
    clips = scan(data / "jhmdb")
    each_cue(clips.clips, clips)


def fusion(data: Path, _: Path) -> None:
    for name, method in (
        ("trajectories", eded.TrajectoryRecognizer(jobs=1)),
        ("fusion", eded.FusionRecognizer(methods=["interaction", "trajectories"], jobs=1)),
    ):
        result = evaluate(method, object_clips(data), by_group=True, folds=FOLDS)
        print(f"{name} {result.accuracy:.1%}")


def synthetic(data: Path, scratch: Path) -> None:
    for seed in SEEDS:
        made = {}
        for kind, each, frames in (("windows", 20, 1), ("tubes", 10, interaction_scenes.FRAMES)):
            scenes = interaction_scenes.scenes(data, each, frames, seed)
            made[kind] = [(s.save(scratch / kind / str(seed)), s.label, s.thing) for s in scenes]
            files, labels, truths = zip(*made[kind], strict=True)
            model = eded.InteractionRecognizer(jobs=1).fit(files, labels)
            hits = np.array(list(map(chosen_overlap, model.chosen_, truths))) >= 0.5
            nobody = sum(each.pair.nobody for each in model.chosen_)
            print(f"seed {seed}: {kind} {hits.sum()} of {len(hits)}; nobody found in {nobody}")
        files, labels, truths = zip(*made["windows"], strict=True)
        best = [model.find_objects(still)[0] for still in model.prepare(files)]
        hits = [
            found.label == label and box_iou(np.array(found.box), truth[0]) >= 0.5
            for found, label, truth in zip(best, labels, truths, strict=True)
        ]
        print(f"seed {seed}: the tubes' detector on stills {sum(hits)} of {len(hits)}")


def speed(data: Path, scratch: Path) -> None:
    """From an empty cache. The rest includes all decoding."""
    clips, people = object_clips(data), People()
    files, labels = clips.clips[::5], clips.labels[::5]
    eded.InteractionRecognizer(jobs=1).fit(files[::8], labels[::8]).predict(files[:1])
    os.environ["EDED_CACHE"] = str(scratch)
    load_detector()
    for name, inputs in (("stills", list(map(middle_frame, files))), ("videos", files)):
        detector = 0.0
        for clip in inputs:
            for shot in people.shots(timed_frames(clip, RATE, colour=True), RATE):
                start = time.process_time()
                people.of_shot(shot)
                detector += time.process_time() - start
        start = time.process_time()
        model = eded.InteractionRecognizer(rate=RATE, jobs=1).fit(inputs, labels)
        trained = time.process_time()
        model.predict(inputs)
        totals = np.array([detector, trained - start, time.process_time() - trained])
        detector, training, predicting = 1000 * totals / len(inputs)
        print(
            f"{name}, ms each: detector {detector:.0f}; the rest {training - detector:.0f} "
            f"to train and {predicting - detector:.0f} to predict"
        )


def main() -> None:
    parts = {
        part.__name__: part for part in (stills, videos, fusion, all_classes, synthetic, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, help="only this one")
    data, only = data_folder(parser), parser.parse_args().part
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", eded.EdedWarning)
    for name in [only] if only else parts:
        print(f"{name}:")
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](data, Path(scratch))


if __name__ == "__main__":
    main()

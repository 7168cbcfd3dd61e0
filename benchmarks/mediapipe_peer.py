"""MediaPipe Hands with an SVM on its landmarks' paths, beside eded on the same splits.

MediaPipe is no dependency of eded, so it gets an environment of its own, outside the checkout:

    python3.11 -m venv ~/mediapipe-venv
    ~/mediapipe-venv/bin/pip install mediapipe==0.10.14
    python -m benchmarks.mediapipe_peer DATA --python ~/mediapipe-venv/bin/python

It sees every frame as stored, with its full model, and follows as many hands as the set's gestures
use. The landmarks and their timings are kept under `mediapipe` in eded's cache folder, so only the
first run is slow. The splits are those of `eded evaluate SET --groups prefix`, with `--folds 4` for
signs. The peer's accuracy is the best of 24 settings, chosen for each set on the clips that are
scored, which flatters it. That of eded is the mean of three seeds, with its defaults.

Speed is never taken from the cache. Both sides label the same few files in turn, decoding included
and start-up left out, and both are credited with the frames that the files hold. With
`--speed-only` nothing else is measured.

In utd-depth it only counts the hands that MediaPipe finds in a dozen clips.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.data import data_folder
from eded import EdedWarning, Recognizer
from eded.folders import cache_folder
from eded.host.dataset import Dataset, scan
from eded.host.evaluation import CONFIDENCE, Evaluation, Split, evaluate, splits_of
from eded.host.runtime.batch import track
from eded.host.runtime.files import replacing

WORKER = Path(__file__).with_name("mediapipe_worker.py")
SEEDS = (0, 1, 2)
STEPS = 12  # samples of a clip
ROUNDS = 3  # of timing
TRAINING_CLIPS = 32  # for the model that is timed
PALM = [0, 5, 9, 13, 17]  # the wrist and the knuckles
SETS = {"finger-gestures": (None, 1), "webcam-gestures": (None, 1), "signs": (4, 2)}  # folds, hands
DEPTH = "utd-depth"  # only searched for hands, in a dozen clips


@dataclass(frozen=True)
class Landmarks:
    frames: list[np.ndarray]  # each [hand, landmark, x y z], in heights of the frame
    seconds: float  # of CPU time

    @classmethod
    def parse(cls, reply: str) -> "Landmarks":
        fields = json.loads(reply)
        scale = fields["aspect"], 1, fields["aspect"]
        frames = [np.reshape(hands, (-1, 21, 3)) * scale for hands in fields["hands"]]
        return cls(frames, fields["seconds"])

    @property
    def found(self) -> int:
        """The frames with a hand."""
        return sum(len(hands) > 0 for hands in self.frames)


class Tracker:
    """MediaPipe Hands, at the other end of a pipe."""

    def __init__(self, ask: Callable[[str], str], hands: int) -> None:
        self._ask = ask
        # Half-seen hands in dim clips fall short of the default confidence of 0.5.
        self._options = {"max_num_hands": hands, "min_detection_confidence": 0.3}

    def fresh(self, clip: Path) -> Landmarks:
        return Landmarks.parse(self._reply(clip))

    def cached(self, clip: Path) -> Landmarks:
        key = hashlib.sha256(clip.read_bytes() + json.dumps(self._options).encode()).hexdigest()
        path = cache_folder() / "mediapipe" / f"{key[:40]}.json"
        if not path.exists():
            reply = self._reply(clip)
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as temporary:
                temporary.write_text(reply)
        return Landmarks.parse(path.read_text())

    def _reply(self, clip: Path) -> str:
        return self._ask(json.dumps({"clip": str(clip.absolute()), "options": self._options}))


@contextmanager
def worker(python: Path) -> Iterator[Callable[[str], str]]:
    """A function that sends the worker a line and returns its reply."""
    pipe = subprocess.PIPE
    with (
        TemporaryFile() as log,  # MediaPipe chatters, so this is shown only if it fails
        subprocess.Popen([python, WORKER], stdin=pipe, stdout=pipe, stderr=log) as child,
    ):

        def ask(request: str) -> str:
            assert child.stdin and child.stdout
            try:
                os.write(child.stdin.fileno(), f"{request}\n".encode())  # leaves nothing to flush
                if reply := child.stdout.readline():
                    return reply.decode()
            except BrokenPipeError:
                pass
            child.wait()
            log.seek(0)
            raise SystemExit(f"{log.read().decode(errors='replace')}{python}: MediaPipe failed")

        yield ask


@dataclass(frozen=True)
class Setting:
    features: str  # of each hand: the "paths" of its landmarks, its "shapes", or "both"
    clock: str  # samples are evenly spaced in "time", or in "distance" moved
    kernel: str
    standardised: bool

    def classifier(self) -> Pipeline:
        scaler = StandardScaler() if self.standardised else "passthrough"
        return make_pipeline(scaler, SVC(C=10, kernel=self.kernel))

    def rows(self, clips: Sequence[Landmarks]) -> np.ndarray:
        return np.array([self.describe(clip) for clip in clips])

    def describe(self, clip: Landmarks) -> np.ndarray:
        """A vector that does not depend on where the hands are, or on how large."""
        hands = followed(clip.frames)
        # A clip with no hand is all zeros, which the SVM can learn too.
        hands = resampled(hands, self.clock) if len(hands) else np.zeros((STEPS, 2, 21, 2))
        paths = unit(hands - hands.mean(axis=0))
        shapes = hands - hands[:, :, PALM].mean(axis=2, keepdims=True)
        apart = (hands[:, 1] - hands[:, 0]).mean(axis=1)
        changes = unit(shapes - shapes.mean(axis=0))
        shapes = unit(np.concatenate([shapes.reshape(STEPS, -1), apart], axis=1))
        blocks = {"paths": [paths], "shapes": [shapes, changes], "both": [paths, shapes, changes]}
        return np.concatenate(blocks[self.features])


def followed(frames: Sequence[np.ndarray]) -> np.ndarray:
    """[frame, left and right hand, landmark, x y]. A lone hand takes both places."""
    seen = [hands for hands in frames if len(hands)]
    pairs = [hands for hands in seen if len(hands) == 2]
    if 3 * len(pairs) >= len(seen):  # a hand that is lost for a while must not seem to jump
        seen = pairs
    ordered = [hands[np.argsort(hands[:, 0, 0])[[0, -1]], :, :2] for hands in seen]
    return np.array(ordered)


def resampled(hands: np.ndarray, clock: str) -> np.ndarray:
    # About half a step of smoothing, or the landmarks' jitter would count as distance.
    smooth = gaussian_filter1d(hands, len(hands) / STEPS / 2, axis=0, mode="nearest")
    moved = np.linalg.norm(np.diff(smooth, axis=0), axis=-1).mean(axis=(1, 2))
    ticks = np.append(0, np.cumsum(moved if clock == "distance" else np.ones_like(moved)))
    at = np.interp(np.linspace(0, ticks[-1], STEPS), ticks, np.arange(len(hands)))
    share = (at % 1)[:, None, None, None]
    return (1 - share) * smooth[at.astype(int)] + share * smooth[np.ceil(at).astype(int)]


def unit(values: np.ndarray) -> np.ndarray:
    return values.ravel() / max(float(np.linalg.norm(values)), 1e-6)


SETTINGS = [
    Setting(*choices)
    for choices in product(
        ("paths", "shapes", "both"), ("time", "distance"), ("linear", "rbf"), (False, True)
    )
]


def evaluate_peer(
    setting: Setting, clips: Sequence[Landmarks], data: Dataset, splits: Sequence[Split]
) -> Evaluation:
    rows, labels, predicted = setting.rows(clips), np.array(data.labels), np.full(len(clips), None)
    for training, held_out in splits:
        model = setting.classifier().fit(rows[training], labels[training])
        predicted[held_out] = model.predict(rows[held_out])
    classes, answers = sorted(set(data.labels)), predicted.tolist()
    return Evaluation(classes, data.clips, data.labels, answers, len(splits), groups=data.groups)


def spread(clips: Sequence[Path], count: int) -> list[Path]:
    return [clips[i] for i in np.linspace(0, len(clips) - 1, min(count, len(clips)), dtype=int)]


def cpu_seconds(work: Callable[[Any], object], material: object) -> float:
    start = time.process_time()
    work(material)
    return time.process_time() - start


def speeds(
    tracker: Tracker,
    peer: Callable[[list[Landmarks]], object],
    own: Recognizer | None,
    sample: list[Path],
) -> dict[str, float]:
    """Frames a CPU-second, in each side's best round. The first also warms it up."""
    best: dict[str, float] = {}
    for _ in range(ROUNDS):
        clips = [tracker.fresh(clip) for clip in sample]
        taken = {"MediaPipe": sum(clip.seconds for clip in clips) + cpu_seconds(peer, clips)}
        if own:
            taken["eded"] = cpu_seconds(own.predict, sample)
        frames = sum(len(clip.frames) for clip in clips)
        best = {side: max(best.get(side, 0), frames / seconds) for side, seconds in taken.items()}
    return best


def scored(result: Evaluation) -> str:
    low, high = result.confidence_interval
    return f"{result.accuracy:.1%} ({CONFIDENCE:.0%} interval {low:.1%} to {high:.1%})"


def hands_found(clips: Sequence[Landmarks]) -> str:
    frames = sum(len(clip.frames) for clip in clips)
    return (
        f"a hand in {sum(clip.found for clip in clips)} of {frames} frames, "
        f"and in {sum(clip.found > 0 for clip in clips)} of {len(clips)} clips"
    )


def say_speeds(
    tracker: Tracker, setting: Setting, data: Dataset, options: argparse.Namespace
) -> None:
    """Both sides learn from a few clips: what they have learned hardly changes their speed."""
    labels = dict(zip(data.clips, data.labels, strict=True))
    sample, few = spread(data.clips, options.sample), spread(data.clips, TRAINING_CLIPS)
    rows = setting.rows(list(map(tracker.cached, sample)))
    svm, own = setting.classifier().fit(rows, list(map(labels.get, sample))), None
    if not options.skip_eded:
        own = Recognizer().fit(few, map(labels.get, few)).set_params(jobs=1)
    rates = speeds(tracker, lambda timed: svm.predict(setting.rows(timed)), own, sample)
    each = ", ".join(f"{side} {rate:,.0f}" for side, rate in rates.items())
    ratio = f" ({rates['eded'] / rates['MediaPipe']:.1f} times as many)" if own else ""
    print(f"  frames a CPU-second, on {len(sample)} clips: {each}{ratio}", flush=True)


def compare(folder: Path, folds: int | None, tracker: Tracker, options: argparse.Namespace) -> None:
    data = scan(folder)
    if options.speed_only:
        print(folder.name)
        say_speeds(tracker, SETTINGS[-1], data, options)
        return
    clips = [
        tracker.cached(clip) for clip in track(data.clips, "Hands", len(data.clips), show=True)
    ]
    splits = splits_of(data, by_group=True, folds=folds, seed=0)  # no seed changes these
    print(f"{folder.name}, {len(splits)} folds: {hands_found(clips)}", flush=True)
    results = {setting: evaluate_peer(setting, clips, data, splits) for setting in SETTINGS}
    best = max(results, key=lambda setting: results[setting].accuracy)
    median = np.median([result.accuracy for result in results.values()])
    print(f"  MediaPipe  {scored(results[best])}")
    print(f"             the best of {len(SETTINGS)}, whose median is {median:.1%}: {best}")
    if not options.skip_eded:
        runs = [evaluate(Recognizer(seed=seed), data, by_group=True, folds=folds) for seed in SEEDS]
        print(f"  eded       {np.mean([run.accuracy for run in runs]):.1%}")
        for seed, run in zip(SEEDS, runs, strict=True):
            print(f"             seed {seed}: {scored(run)}")
    say_speeds(tracker, best, data, options)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--python", type=Path, required=True, help="that of MediaPipe's environment"
    )
    parser.add_argument("--sets", nargs="+", choices=[*SETS, DEPTH], default=[*SETS, DEPTH])
    parser.add_argument("--sample", type=int, default=8, help="clips of a set to time (default: 8)")
    less = parser.add_mutually_exclusive_group()
    less.add_argument("--skip-eded", action="store_true", help="measure MediaPipe alone")
    less.add_argument("--speed-only", action="store_true", help="measure no accuracy")
    root, options = data_folder(parser), parser.parse_args()
    if not shutil.which(options.python):
        parser.error(f"{options.python}: not a program; --help says how to install MediaPipe")
    if options.sample < 2:
        parser.error("--sample must be at least 2")
    warnings.simplefilter("ignore", EdedWarning)  # one for each still clip would bury the figures
    with worker(options.python) as ask:
        for name in options.sets:
            if name == DEPTH:
                sample = spread(scan(root / name).clips, 12)
                print(f"{name}: {hands_found(list(map(Tracker(ask, 2).cached, sample)))}")
            else:
                folds, hands = SETS[name]
                compare(root / name, folds, Tracker(ask, hands), options)


if __name__ == "__main__":
    main()

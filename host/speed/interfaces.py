"""The ways in which a model is used, each as work to time for eded and for its peers."""

import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.base import clone

from eded.errors import EdedError
from eded.host.runtime.cache import scratch_cache
from eded.host.speed import floor, peers
from eded.host.speed.inputs import Input, in_memory
from eded.host.speed.timing import Work, each
from eded.host.video import enough_frames
from eded.host.video.decoding import THREADED_PIXELS

_FLOORS = {"decoding": "bare", "decoding to grey": "grey"}


@dataclass(frozen=True)
class Workload:
    frames: int
    eded: Work
    peers: dict[str, Work]


def _command(model: Any, path: Path, data: Input) -> Workload:
    """`eded predict`, or `eded detect` for a long video, with start-up on both sides."""
    backend, _, port = getattr(model, "backend", "cpu").partition(":")
    words = ["detect"] if data.long else ["predict", "--jobs", model.jobs]
    words += ["--backend", backend, *(["--port", port] if port else []), "--", path, *data.clips]
    script = [sys.executable, "-P", floor.__file__]
    floors: dict[str, Work] = {
        name: partial(_run, [*script, form, THREADED_PIXELS, *data.clips])
        for name, form in _floors(data).items()
    }
    floors["import numpy, av"] = partial(_run, [sys.executable, "-c", "import numpy, av"])
    work = partial(_run, [sys.executable, "-m", "eded", *words])
    return Workload(_count(model, data), work, floors)


def _python(model: Any, _: Path, data: Input) -> Workload:
    """The same from files, in a Python that is running already."""

    def work() -> object:
        return list(model.detect(data.clips[0])) if data.long else model.predict(data.clips)

    return Workload(_count(model, data), work, _decoding(data))


def _memory(model: Any, _: Path, data: Input) -> Workload:
    """`predict` on arrays."""
    clips = in_memory(data.clips, model.frame_rate)
    return Workload(sum(map(len, clips)), partial(model.predict, clips), _flow(clips))


def _live(model: Any, _: Path, data: Input) -> Workload:
    """`watch`, given each frame as soon as it asks: the fastest camera that it can follow."""
    clips, period = in_memory(data.clips, model.frame_rate), float(1 / model.frame_rate)

    def work() -> None:
        connections = (((n * period, frame) for n, frame in enumerate(clip)) for clip in clips)
        deque(model.watch(connections), maxlen=0)

    return Workload(sum(map(len, clips)), work, _flow(clips))


def _train(model: Any, _: Path, data: Input) -> Workload:
    """`fit` from files, with no features cached."""
    if (labels := data.labels) is None:
        raise EdedError("training needs a folder of class folders")

    def work() -> None:
        with scratch_cache():
            clone(model).fit(data.clips, labels)

    in_memory(data.clips[:1], model.frame_rate)  # refuses what is too small for the flow
    plain = partial(peers.train_on_flow, data.clips, labels, model.frame_rate)
    return Workload(_count(model, data), work, {**_decoding(data), "DIS and scikit-learn": plain})


INTERFACES: dict[str, Callable[[Any, Path, Input], Workload]] = {
    "command": _command,
    "python": _python,
    "memory": _memory,
    "live": _live,
    "train": _train,
}


def _count(model: Any, data: Input) -> int:
    return sum(1 for clip in data.clips for _ in enough_frames(clip, model.frame_rate))


def _floors(data: Input) -> dict[str, str]:
    """PyAV alone cannot read a folder of images."""
    return _FLOORS if all(clip.is_file() for clip in data.clips) else {}


def _decoding(data: Input) -> dict[str, Work]:
    decode = partial(floor.decode, data.clips, THREADED_PIXELS)
    return {name: partial(decode, form) for name, form in _floors(data).items()}


def _flow(clips: Sequence[Any]) -> dict[str, Work]:
    return {"DIS ultrafast": partial(each, peers.dis, clips)}


def _run(words: Sequence[object]) -> None:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise EdedError(done.stderr.strip().rpartition("\n")[2] or "the command was stopped")

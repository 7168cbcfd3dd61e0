"""What a method costs and achieves on one set of clips."""

import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from sklearn.base import clone

from eded.errors import EdedError
from eded.host.dataset import Dataset
from eded.host.evaluation import evaluate
from eded.host.methods.base import ClipClassifier
from eded.host.runtime.cache import scratch_cache
from eded.host.video import read_frames
from eded.host.video.images import is_image

_TIMED_CLIPS = 12


@dataclass(frozen=True)
class Figures:
    accuracy: float  # cross-validated, from 0 to 1
    training_seconds: float  # on every clip, with no features cached
    frames_per_second: float  # of `predict` from files, decoding included
    model_bytes: int


def measure(method: ClipClassifier, data: Dataset, **split: Any) -> Figures:
    """`split` is as for `evaluate`."""
    with scratch_cache(), suppress(EdedError), warnings.catch_warnings(action="ignore"):
        # Compiling and loading happen once, and are no part of training.
        few = dict(islice(dict(zip(data.labels, data.clips, strict=True)).items(), 2))
        clone(method).set_params(verbose=False).fit(list(few.values()), list(few))
    with scratch_cache():
        started = time.perf_counter()
        fitted = clone(method).fit(data.clips, data.labels)
        training = time.perf_counter() - started
        scored = evaluate(method, data, progress=method.verbose, **split)
    some = data.clips[:: -(-len(data.clips) // _TIMED_CLIPS)]
    fitted.predict(some[:1])  # loads whatever is loaded on first use
    started = time.perf_counter()
    fitted.predict(some)
    predicting = time.perf_counter() - started
    speed = sum(_frames(clip, fitted) for clip in some) / predicting
    with tempfile.TemporaryDirectory() as folder:
        fitted.save(path := Path(folder, "model.eded"))
        return Figures(scored.accuracy, training, speed, path.stat().st_size)


def _frames(clip: Path, fitted: ClipClassifier) -> int:
    return 1 if is_image(clip) else sum(1 for _ in read_frames(clip, fitted.frame_rate))

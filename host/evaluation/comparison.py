"""What methods cost and achieve on one set of clips."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

from sklearn.base import clone

from eded.errors import EdedError
from eded.golden.config import Config
from eded.host.dataset import Dataset
from eded.host.evaluation import evaluate
from eded.host.features import Extractor
from eded.host.features.motion.extractor import Steps
from eded.host.features.prepared import prepare_clips, steps_for
from eded.host.methods.base import ClipClassifier
from eded.host.runtime.blas import one_blas_thread
from eded.host.runtime.cache import scratch_cache
from eded.host.video import read_frames
from eded.host.video.images import is_image

_TIMED_CLIPS = 4, 12
_TIMED_SECONDS = 0.3  # if the few clips take as long, they show the speed well enough


@dataclass(frozen=True)
class Figures:
    accuracy: float  # cross-validated, from 0 to 1
    training_seconds: float  # on every clip, with no features cached
    frames_per_second: float  # of `predict` from files, decoding included
    model_bytes: int


@contextmanager
def comparing(data: Dataset, **split: Any) -> Iterator[Callable[[ClipClassifier], Figures]]:
    """Gives a function that measures a method. `split` is as for `evaluate`.

    Features that several methods use are extracted once, and count in the training time of each.
    """
    with scratch_cache():
        yield _Comparison(data, split).measure


class _Comparison:
    def __init__(self, data: Dataset, split: dict[str, Any]) -> None:
        self._data, self._split = data, split
        self._extraction_seconds: dict[tuple[Extractor, Fraction], float] = {}
        self._frames = cache(_frames)

    def measure(self, method: ClipClassifier) -> Figures:
        _warm_up(method, self._data)
        fitted = clone(method)
        training = self._timed_fit(fitted)
        scored = evaluate(method, self._data, progress=method.verbose, **self._split)
        with tempfile.TemporaryDirectory() as folder:
            fitted.save(path := Path(folder, "model.eded"))
            return Figures(scored.accuracy, training, self._speed(fitted), path.stat().st_size)

    def _timed_fit(self, method: ClipClassifier) -> float:
        method._check_ready()
        listed, started, saved = method._listed(self._data.clips), perf_counter(), 0.0
        with one_blas_thread():
            clips, rate = prepare_clips(
                listed, [], method._rate(), method.workers, method._lowest_rate
            )
            for extractor in _extractors(method):
                began = perf_counter()
                prepare_clips(clips, [extractor], rate, method.workers)
                took = perf_counter() - began
                saved += max(0, self._extraction_seconds.setdefault((extractor, rate), took) - took)
        method.fit(clips, self._data.labels)
        return perf_counter() - started + saved

    def _speed(self, fitted: ClipClassifier) -> float:
        clips = self._data.clips
        fitted.predict(clips[:1])  # loads whatever is loaded on first use
        for count in _TIMED_CLIPS:
            some = clips[:: -(-len(clips) // count)]
            started = perf_counter()
            fitted.predict(some)
            if (seconds := perf_counter() - started) > _TIMED_SECONDS:
                break
        return sum(self._frames(clip, fitted.frame_rate) for clip in some) / seconds


def _warm_up(method: ClipClassifier, data: Dataset) -> None:
    """Compiling and loading happen once, and are no part of training."""
    few = dict(islice(dict(zip(data.labels, data.clips, strict=True)).items(), 2))
    with scratch_cache(), suppress(EdedError), warnings.catch_warnings(action="ignore"):
        clone(method).set_params(verbose=False).fit(list(few.values()), list(few))


def _extractors(method: ClipClassifier) -> list[Extractor]:
    """Every method asks for steps, to tell whether a clip moves."""
    own = list(dict.fromkeys(method._extractors()))
    has_steps = any(isinstance(extractor, Steps) for extractor in own)
    return own if has_steps else [*own, steps_for(method._front_end() or Config())]


def _frames(clip: Path, rate: Fraction) -> int:
    return 1 if is_image(clip) else sum(1 for _ in read_frames(clip, rate))

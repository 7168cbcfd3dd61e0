"""The methods behind `--method`. Each is a scikit-learn classifier of clips."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, Self

from eded.errors import EdedError
from eded.host.archive import Archive, read_archive

if TYPE_CHECKING:
    import os
    from fractions import Fraction

    import numpy as np

    from eded.host.detection.events import Event
    from eded.host.methods.default.runner import Prediction
    from eded.host.video import Clip

_CLASSES = {
    "eded": ("default.recognizer", "Recognizer"),
    "actoms": ("actoms.recognizer", "ActomRecognizer"),
    "trajectories": ("trajectories.recognizer", "TrajectoryRecognizer"),
    "forest": ("forest.recognizer", "ForestRecognizer"),
    "sparse": ("sparse.recognizer", "SparseRecognizer"),
    "bayes": ("bayes.recognizer", "BayesRecognizer"),
    "interaction": ("interaction.recognizer", "InteractionRecognizer"),
    "fusion": ("fusion.recognizer", "FusionRecognizer"),
}
METHODS = tuple(_CLASSES)
DEFAULT_METHOD = "eded"


class Trained(Protocol):
    """What `predict`, `detect` and `watch` need of a model."""

    @property
    def frame_rate(self) -> Fraction: ...

    @property
    def from_stills(self) -> bool:
        """Whether it learned from images alone, so that numbered ones are not a clip's frames."""

    def label_each(self, clips: Sequence[Clip]) -> Generator[Prediction | EdedError, None, None]:
        """Each clip's prediction or its fault, in order."""

    def detect(self, video: Clip) -> Iterator[Event]:
        """The actions in a video, in order of their start. `none` is never one."""

    def watch(self, connections: Iterable[Iterable[tuple[float, np.ndarray]]]) -> Iterator[Event]:
        """As `detect`, for unbroken runs of live (seconds, frame) at `frame_rate`."""


class Method(Trained, Protocol):
    """What the commands need. Every method also takes `seed`, `jobs` and `verbose`.

    Long videos reach `fit` as clips too: an `Excerpt` for each segment, and others, labelled
    `none`, for the stretches between. Clips of that class may well be motionless.
    """

    @property
    def classes_(self) -> np.ndarray: ...

    @property
    def handed_(self) -> np.ndarray: ...

    @classmethod
    def from_archive(cls, archive: Archive, path: str | os.PathLike[str], **options: Any) -> Self:
        """The estimator that `save` wrote. `options` may set `backend`, `jobs` and `verbose`."""

    def check_parameters(self) -> None:
        """Raise the ValueError that `fit` would."""

    def idle_parameters(self) -> dict[str, str]:
        """Those that the other parameters leave without effect, each with the option it needs."""

    def prepare(self, clips: Sequence[Clip]) -> list[Any]:
        """Check and describe clips once, for many calls of `fit` and `predict`. Learns nothing."""

    def fit(self, clips: Any, labels: Any) -> Self: ...

    def predict(self, clips: Any) -> np.ndarray: ...

    def confidences(self, clips: Any) -> np.ndarray:
        """Scores [clip, class] that can be ranked among those of the method's other models."""

    def save(self, path: str | os.PathLike[str]) -> None: ...

    def to_archive(self) -> Archive: ...

    def set_params(self, **parameters: Any) -> Self: ...


def create(method: str, /, **parameters: Any) -> Method:
    """An untrained estimator, whose module is imported only now."""
    if method not in _CLASSES:
        raise EdedError(f"{method}: unknown method; choose from {', '.join(METHODS)}")
    return _estimator_class(method)(**parameters)


def takes_stills(method: str) -> bool:
    return _estimator_class(method).takes_stills


def parameter_names(method: str) -> set[str]:
    return set(_estimator_class(method)().get_params())


def load(path: str | os.PathLike[str], **options: Any) -> Any:
    """The fitted estimator in a model file. `options` may set `backend`, `jobs` and `verbose`."""
    return from_archive(read_archive(path), path, **options)


def load_trained(path: str | os.PathLike[str], **options: Any) -> Trained:
    """As `load`, but the default method is spared the second it takes to import scikit-learn."""
    from eded.host.methods.default.runner import Runner
    from eded.host.model import Model

    archive = read_archive(path)
    if archive.method == DEFAULT_METHOD:
        return Runner(Model.from_archive(archive, path), **options)
    return from_archive(archive, path, **options)


def from_archive(archive: Archive, path: str | os.PathLike[str], **options: Any) -> Any:
    if archive.method not in _CLASSES:
        raise EdedError(
            f"{path}: the model's method is {archive.method[:40]!r}, "
            "which this eded does not know; upgrade eded"
        )
    return _estimator_class(archive.method).from_archive(archive, path, **options)


def _estimator_class(method: str) -> Any:
    module, name = _CLASSES[method]
    return getattr(import_module(f"{__name__}.{module}"), name)

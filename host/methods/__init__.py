"""The registry of methods. Each has a folder, which offers `Options` and a module `recognizer`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from eded.errors import EdedError
from eded.host.archive import Archive, read_archive
from eded.host.model import Model

if TYPE_CHECKING:
    from eded.host.methods.base import ClipClassifier
    from eded.host.methods.default.runner import Runner
    from eded.host.methods.options import CommonOptions

# By the name that --method takes: the folder, and the estimator's class.
REGISTRY = {
    "eded": ("default", "Recognizer"),
    "actoms": ("actoms", "ActomRecognizer"),
    "trajectories": ("trajectories", "TrajectoryRecognizer"),
    "forest": ("forest", "ForestRecognizer"),
    "sparse": ("sparse", "SparseRecognizer"),
    "bayes": ("bayes", "BayesRecognizer"),
    "interaction": ("interaction", "InteractionRecognizer"),
    "fusion": ("fusion", "FusionRecognizer"),
}
METHODS = tuple(REGISTRY)
DEFAULT_METHOD = "eded"


def options_class(method: str) -> "type[CommonOptions]":
    """Quick to import, since it leaves the method's libraries and kernels alone."""
    return import_module(f"{__name__}.{REGISTRY[method][0]}").Options


def estimator_class(method: str) -> "type[ClipClassifier]":
    if method not in METHODS:
        raise EdedError(f"{method}: unknown method; choose from {', '.join(METHODS)}")
    folder, name = REGISTRY[method]
    return getattr(import_module(f"{__name__}.{folder}.recognizer"), name)


def create(method: str, /, **parameters: Any) -> "ClipClassifier":
    return estimator_class(method)(**parameters)


def load(path: str | os.PathLike[str], **options: Any) -> Any:
    """The fitted estimator in a model file. `options` may set `backend`, `jobs` and `verbose`."""
    return from_archive(read_archive(path), path, **options)


def load_trained(path: str | os.PathLike[str], **options: Any) -> "Runner | ClipClassifier":
    """As `load`, but the default method is spared the second it takes to import scikit-learn."""
    from eded.host.methods.default.runner import Runner

    archive = read_archive(path)
    if archive.method == DEFAULT_METHOD:
        return Runner(Model.from_archive(archive, path), **options)
    return from_archive(archive, path, **options)


def from_archive(archive: Archive, path: str | os.PathLike[str], **options: Any) -> Any:
    if archive.method not in METHODS:
        raise EdedError(
            f"{path}: the model's method is {archive.method[:40]!r}, "
            "which this eded does not know; upgrade eded"
        )
    return estimator_class(archive.method).from_archive(archive, path, **options)

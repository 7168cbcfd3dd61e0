"""Recognise actions from a few video clips, on a CPU or a small FPGA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from eded.errors import EdedError as EdedError
    from eded.errors import EdedWarning as EdedWarning
    from eded.golden import Config as Config
    from eded.host.dataset import scan as scan
    from eded.host.dataset.segments import read_segments as read_segments
    from eded.host.detection.events import Event as Event
    from eded.host.evaluation import evaluate as evaluate
    from eded.host.evaluation.events import evaluate_detection as evaluate_detection
    from eded.host.live.feed import Feed as Feed
    from eded.host.methods import load as load
    from eded.host.methods.actoms.recognizer import ActomRecognizer as ActomRecognizer
    from eded.host.methods.bayes.recognizer import BayesRecognizer as BayesRecognizer
    from eded.host.methods.default.recognizer import Recognizer as Recognizer
    from eded.host.methods.forest.recognizer import ForestRecognizer as ForestRecognizer
    from eded.host.methods.fusion.recognizer import FusionRecognizer as FusionRecognizer
    from eded.host.methods.interaction.recognizer import (
        InteractionRecognizer as InteractionRecognizer,
    )
    from eded.host.methods.sparse.recognizer import SparseRecognizer as SparseRecognizer
    from eded.host.methods.trajectories.recognizer import (
        TrajectoryRecognizer as TrajectoryRecognizer,
    )
    from eded.host.runtime.cluster import cluster as cluster
    from eded.host.video import Excerpt as Excerpt
    from eded.host.video import Still as Still

# Each name is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "Config": "eded.golden",
    "EdedError": "eded.errors",
    "EdedWarning": "eded.errors",
    "Event": "eded.host.detection.events",
    "Excerpt": "eded.host.video",
    "Feed": "eded.host.live.feed",
    "Still": "eded.host.video",
    "cluster": "eded.host.runtime.cluster",
    "evaluate": "eded.host.evaluation",
    "evaluate_detection": "eded.host.evaluation.events",
    "load": "eded.host.methods",
    "read_segments": "eded.host.dataset.segments",
    "scan": "eded.host.dataset",
}


def _homes() -> dict[str, str]:
    """With the estimator of each method in the registry."""
    methods = import_module("eded.host.methods").REGISTRY.values()
    return _HOMES | {name: f"eded.host.methods.{folder}.recognizer" for folder, name in methods}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(_homes())
    if not (home := _HOMES.get(name) or (name[0].isupper() and _homes().get(name))):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_homes()})

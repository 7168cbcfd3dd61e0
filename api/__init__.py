"""Recognise actions from a few video clips, on a CPU or a small FPGA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eded.errors import EdedError, EdedWarning
    from eded.golden import Config
    from eded.host.methods import load
    from eded.host.methods.actoms.recognizer import ActomRecognizer
    from eded.host.methods.bayes.recognizer import BayesRecognizer
    from eded.host.methods.default.recognizer import Recognizer
    from eded.host.methods.forest.recognizer import ForestRecognizer
    from eded.host.methods.fusion.recognizer import FusionRecognizer
    from eded.host.methods.interaction.recognizer import InteractionRecognizer
    from eded.host.methods.sparse.recognizer import SparseRecognizer
    from eded.host.methods.trajectories.recognizer import TrajectoryRecognizer
    from eded.host.runtime.cluster import cluster
    from eded.host.video import Still

__all__ = [
    "ActomRecognizer",
    "BayesRecognizer",
    "Config",
    "EdedError",
    "EdedWarning",
    "ForestRecognizer",
    "FusionRecognizer",
    "InteractionRecognizer",
    "Recognizer",
    "SparseRecognizer",
    "Still",
    "TrajectoryRecognizer",
    "cluster",
    "load",
]

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "ActomRecognizer": "eded.host.methods.actoms.recognizer",
    "TrajectoryRecognizer": "eded.host.methods.trajectories.recognizer",
    "ForestRecognizer": "eded.host.methods.forest.recognizer",
    "SparseRecognizer": "eded.host.methods.sparse.recognizer",
    "BayesRecognizer": "eded.host.methods.bayes.recognizer",
    "InteractionRecognizer": "eded.host.methods.interaction.recognizer",
    "FusionRecognizer": "eded.host.methods.fusion.recognizer",
    "Still": "eded.host.video",
    "cluster": "eded.host.runtime.cluster",
    "Config": "eded.golden",
    "EdedError": "eded.errors",
    "EdedWarning": "eded.errors",
    "Recognizer": "eded.host.methods.default.recognizer",
    "load": "eded.host.methods",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

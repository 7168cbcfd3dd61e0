"""A backend turns a clip's frames into its matches and scores. All give the same bits."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, Protocol

import numpy as np

from eded.errors import EdedError
from eded.golden import Result
from eded.host.model import Model

BACKENDS = ("cpu", "golden", "sim", "board")
DEFAULT_BACKEND = "cpu"


class Backend(Protocol):
    parallel: bool  # whether several threads may call `run` at once

    def run(self, frames: Iterable[np.ndarray]) -> Result:
        """Recognise one clip, whose frames are at the working size."""

    def follow(self, frames: Iterable[np.ndarray]) -> Iterator[Result]:
        """A result for each hop of a stream and one for its end, as `golden.detect` gives."""

    def codes(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Stream the motion field: the cell codes of each frame but the first."""


def open_backend(name: str, model: Model, **options: Any) -> AbstractContextManager[Backend]:
    """Load `model` into the backend `name`, which is imported only now.

    A board's port follows a colon, as in "board:/dev/ttyUSB0".
    """
    if name.startswith("board:"):
        name, options["address"] = name.split(":", 1)
    if name not in BACKENDS:
        raise EdedError(f"{name}: unknown backend; choose from {', '.join(BACKENDS)}")
    return import_module(f"{__name__}.{name}").connect(model, **options)

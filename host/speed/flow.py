"""Frame rates of the recogniser and of OpenCV's optical flow, on one core, from memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from eded.host.backends.cpu import CpuBackend
from eded.host.model import Model
from eded.host.runtime.blas import one_blas_thread
from eded.host.speed.inputs import in_memory
from eded.host.speed.peers import dis, farneback
from eded.host.speed.timing import best_times, each
from eded.host.video import Clip

_FARNEBACK_PIXELS = 1 << 21  # it is too slow to run on everything


def beside_flow(model: Model, clips: Sequence[Clip]) -> dict[str, Any]:
    """The rates on `source` frames, which the recogniser must scale, and on `working` ones."""
    source, backend = in_memory(clips, model.rate, progress=True), CpuBackend(model)
    working = [np.array(list(model.frames(clip))) for clip in source]
    return {
        "clips": len(source),
        "frames": sum(map(len, source)),
        "source": _rates(lambda clip: backend.run(model.frames(clip)), source),
        "working": _rates(backend.run, working),
    }


def _rates(recognise: Callable[[np.ndarray], object], clips: list[np.ndarray]) -> dict[str, float]:
    """Frames a CPU-second, not counting each clip's first frame, which has no flow."""
    pixels = np.cumsum([clip[0].size for clip in clips])
    pairs = [clip[:2] for clip in clips[: 1 + np.searchsorted(pixels, _FARNEBACK_PIXELS, "right")]]
    work = {"recogniser": (recognise, clips), "dis": (dis, clips), "farneback": (farneback, pairs)}
    with one_blas_thread():
        times = best_times({name: partial(each, *pair) for name, pair in work.items()})
    rates = {
        name: sum(len(clip) - 1 for clip in given) / times[name].cpu_seconds
        for name, (_, given) in work.items()
    }
    return rates | {f"times_{n}": rates["recogniser"] / rates[n] for n in ("dis", "farneback")}

"""The CPU path's space-time patches, as local features."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

import numpy as np

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.patches import PATCH_SHAPE
from eded.host.cpu.pipeline import RUN_STEPS, Patches, patch_runs, step_runs
from eded.host.cpu.scaling import scaled
from eded.host.features import Features
from eded.host.video import Clip, enough_frames
from eded.host.video.clips import FrameStream

# A code's fields: a speed from 0 to 3 for right, left, down and up, then the four orientations.
_MASKS = np.array([*(7 << 3 * n for n in range(4)), *(1 << 12 + n for n in range(4))], np.uint16)
_MIRRORED = [1, 0, 2, 3, 4, 5, 7, 6]
# One 64-bit word a code, so that one look-up gives all eight fields.
_FIELDS = np.bitwise_count(np.arange(1 << 16, dtype=np.uint16)[:, None] & _MASKS).view(np.uint64)
_MIDDLE = c.MIN_FRAMES // 2  # of the frames that a patch covers


@dataclass(frozen=True)
class PatchFeatures:
    """A feature for each patch with enough motion. `config.prototypes` plays no part."""

    config: Config = field(default_factory=Config)

    dimensions: ClassVar[int] = c.PATCH_CODES * len(_MASKS)

    def extract(self, clip: Clip, rate: Fraction) -> Iterator[Features]:
        frames = scaled(enough_frames(clip, rate), self.config)
        live = isinstance(clip, FrameStream) and clip.live
        return self.of_steps(step_runs(frames, self.config, 1 if live else RUN_STEPS))

    def of_steps(self, runs: Iterable[np.ndarray]) -> Iterator[Features]:
        """From the max filter's output, which is far smaller to keep."""
        return map(_features, patch_runs(runs, self.config.min_patch_bits))

    def mirror(self, descriptors: np.ndarray) -> np.ndarray:
        """The descriptors that the mirrored video would give."""
        patches = descriptors.reshape(-1, *PATCH_SHAPE, len(_MASKS))
        return patches[:, :, ::-1][..., _MIRRORED].reshape(descriptors.shape)


# Times a flat patch's bit counts, these give the total, and the sums of x and of y.
_MOMENTS = np.array([(1, x, y) for y, x, _ in np.ndindex(PATCH_SHAPE)], np.float32)


def _features(run: Patches) -> Features:
    codes, corners = run.cut().reshape(-1, c.PATCH_CODES), run.places()
    # The centre of the motion, since that of the patch may lie well beside the figure.
    moments = np.bitwise_count(codes).astype(np.float32) @ _MOMENTS
    positions = corners[:, :0:-1] - c.PATCH_PADDING + moments[:, 1:] / moments[:, :1]
    return Features(
        times=corners[:, 0] * c.FRAMES_PER_STEP + _MIDDLE,
        places=(positions + 1) / (np.array(run.steps.shape[:0:-1]) + 1),
        descriptors=_FIELDS.take(codes).view(np.uint8),
        until=(run.first_step + len(run.bits)) * c.FRAMES_PER_STEP + _MIDDLE,
    )

"""Weizmann's actors in other scenes, and through worse cameras."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from scipy.ndimage import gaussian_filter1d
from sklearn.datasets import load_sample_images

from eded.host.video import read_frames

_BUNDLED = ("astronaut", "camera", "coffee", "chelsea", "rocket", "brick", "gravel")
_PHOTOGRAPH_SIDE = 300
_PAN = np.array([0.8, 0.24])  # the most pixels a frame, across and down
_SHAKE = 0.5  # standard deviation in pixels
_NOISE = 1.0  # standard deviation in grey levels


def pasted(clips: list[Path], masks: Path, *, moving: float) -> Iterator[np.ndarray]:
    """Each clip's actor over a photograph: the same one however much the camera is `moving`."""
    pictures = photographs()
    with np.load(masks) as outlines:
        for index, clip in enumerate(clips):
            random = np.random.default_rng(index)
            photograph = pictures[random.integers(len(pictures))]
            shots = list(zip(read_frames(clip, Fraction(25)), outlines[clip.stem], strict=False))
            time = np.arange(len(shots))[:, None] - len(shots) / 2
            path = random.uniform(-_PAN, _PAN) * time + random.normal(0, _SHAKE, (len(shots), 2))
            frames = np.array(
                [
                    _shoot(photograph, frame, mask, offset * moving)
                    for (frame, mask), offset in zip(shots, path, strict=True)
                ]
            )
            noisy = frames + random.normal(0, _NOISE, frames.shape)
            yield noisy.round().clip(0, 255).astype(np.uint8)


def cluttered(clips: list[Path], masks: Path, first: int = 0) -> Iterator[np.ndarray]:
    """The actors over four photographs, which are dealt to the clips in turn, with noise."""
    with np.load(masks) as outlines:
        for index, (clip, photograph) in enumerate(zip(clips, cycle(photographs()[first:][:4]))):
            shots = zip(read_frames(clip, Fraction(25)), outlines[clip.stem], strict=False)
            frames = np.array([_shoot(photograph, *shot, np.zeros(2)) for shot in shots])
            frames += 1.5 * np.random.default_rng(index).standard_normal(frames.shape, np.float32)
            yield frames.round().clip(0, 255).astype(np.uint8)


def rescaled(clips: list[Path], masks: Path, zoom: float) -> Iterator[np.ndarray]:
    """Each clip zoomed about its actor's mean place, within a frame of the same size."""
    with np.load(masks) as outlines:
        for clip in clips:
            centre = np.argwhere(outlines[clip.stem]).mean(axis=0)[:0:-1]
            view = np.column_stack([zoom * np.eye(2), (1 - zoom) * centre])
            yield np.array(
                [
                    cv2.warpAffine(frame, view, frame.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
                    for frame in read_frames(clip, Fraction(25))
                ]
            )


def faded(clips: list[Path]) -> Iterator[np.ndarray]:
    """Each clip at half its contrast."""
    return (frames // 2 + 64 for frames in _decoded(clips))


def dimmed(clips: list[Path]) -> Iterator[np.ndarray]:
    return (frames // 4 for frames in _decoded(clips))


def upright(clips: list[Path]) -> Iterator[np.ndarray]:
    """Padded above and below, to 9 by 16."""
    return (np.pad(frames, [(0, 0), (88, 88), (0, 0)]) for frames in _decoded(clips))


def slowed(clips: list[Path]) -> Iterator[np.ndarray]:
    """As cameras of 8, 10 and 12 frames a second would give them, in turn."""
    for frames, rate in zip(_decoded(clips), cycle([8, 10, 12])):
        taken = np.rint(np.rint(np.arange(len(frames)) * rate / 25) * 25 / rate).astype(int)
        yield frames[taken.clip(0, len(frames) - 1)]


def banded(clips: list[Path]) -> Iterator[np.ndarray]:
    """Under bands of ±15%, of any width and speed."""
    random = np.random.default_rng(0)
    for frames in _decoded(clips):
        time, row = np.ogrid[: len(frames), : frames.shape[1]]
        phase = row * 2 * np.pi / random.uniform(30, 100) + time * random.uniform(0.3, 2.5)
        yield (frames * (1 + 0.15 * np.sin(phase))[..., None]).clip(0, 255).astype(np.uint8)


def swayed(clips: list[Path]) -> Iterator[np.ndarray]:
    """Another kind of moving camera: one that drifts smoothly, and rolls and zooms a little."""
    random = np.random.default_rng(0)
    for frames in _decoded(clips):
        speeds = gaussian_filter1d(random.normal(0, [1.5, 1, 0.25, 0.003], (len(frames), 4)), 2, 0)
        path = speeds.cumsum(axis=0) - speeds.cumsum(axis=0).mean(axis=0)
        size, shots = frames.shape[:0:-1], []
        for frame, (x, y, roll, zoom) in zip(frames, path, strict=True):
            view = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, 1 + zoom)
            view[:, 2] += x, y
            shots.append(cv2.warpAffine(frame, view, size, borderMode=cv2.BORDER_REFLECT))
        yield np.array(shots)


def _decoded(clips: list[Path]) -> Iterator[np.ndarray]:
    return (np.array(list(read_frames(clip, Fraction(25)))) for clip in clips)


def photographs() -> list[np.ndarray]:
    pictures = [getattr(skimage.data, name)() for name in _BUNDLED]
    pictures += [skimage.data.stereo_motorcycle()[0], *load_sample_images().images]
    scaled = []
    for picture in pictures:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) if picture.ndim == 3 else picture
        zoom = _PHOTOGRAPH_SIDE / min(grey.shape)
        scaled.append(cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    return scaled


def _shoot(
    photograph: np.ndarray, frame: np.ndarray, mask: np.ndarray, offset: np.ndarray
) -> np.ndarray:
    """Put the actor in the scene and then move the camera, so that both shift together."""
    height, width = frame.shape
    top, left = (np.array(photograph.shape) - frame.shape) // 2
    scene = photograph.astype(np.float32)
    np.copyto(scene[top : top + height, left : left + width], frame, where=mask)
    view = np.column_stack([np.eye(2), offset - (left, top)])
    return cv2.warpAffine(scene, view, (width, height), borderMode=cv2.BORDER_REFLECT)

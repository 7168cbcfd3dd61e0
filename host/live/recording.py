"""Capturing labelled clips into class folders."""

import math
import re
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np

from eded.errors import EdedError
from eded.golden.config import MIN_FRAMES
from eded.host.live.feed import Feed
from eded.host.runtime.files import check_writable
from eded.host.video import write_video

_NOT_IN_NAMES = re.compile(r'^[.\s]|[.\s]$|^$|[\x00-\x1f<>:"/\\|?*]')


def record_clips(
    feed: Feed,
    data: Path,
    label: str,
    *,
    clips: int,
    seconds: float,
    countdown: float,
    group: str | None = None,
    prompt: Callable[[str], None] = lambda message: None,
) -> Iterator[Path]:
    """Yield each clip once it is saved as `data/label/group_number.mp4`."""
    group = time.strftime("%Y%m%d-%H%M") if group is None else group
    for name in (label, group):
        if _NOT_IN_NAMES.search(name):
            raise EdedError(f"{name!r}: cannot be part of a file's name; use letters and digits")
    if "_" in group:
        raise EdedError(f"{group}: a group's name ends at an underscore; use a hyphen instead")
    length, folder, saved = round(seconds * feed.rate), data / label, 0
    if length < MIN_FRAMES:
        raise EdedError(f"{seconds:g} s is too short for a clip of {MIN_FRAMES} frames")
    # The folders are made only for a whole clip: an empty class would stop `train`.
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    check_writable(nearest / f"{group}.mp4")

    for frames in feed.connections():
        while _count_down(frames, countdown, f"{label} {saved + 1} of {clips}", prompt):
            dropped = feed.dropped
            # Held until the end, so that a slow encoder cannot cost frames.
            take = [frame for _, frame in islice(frames, length)]
            if len(take) < length or feed.dropped > dropped:
                prompt("Frames were lost, so that clip is not kept")
                continue
            yield _save(take, feed, folder, group)
            saved += 1
            if saved == clips:
                return
    raise EdedError(f"{feed.name}: ended after {saved} of {clips} clips")


def _count_down(
    frames: Iterator[tuple[float, np.ndarray]],
    seconds: float,
    title: str,
    prompt: Callable[[str], None],
) -> bool:
    """Let frames pass for `seconds`. False if they end first."""
    due, said = None, None
    for now, _ in frames:
        due = now + seconds if due is None else due
        if (left := math.ceil(due - now - 1e-6)) <= 0:
            prompt(f"{title}: go")
            return True
        if left != said:
            prompt(f"{title} in {left}")
            said = left
    return False


def _save(take: list[np.ndarray], feed: Feed, folder: Path, group: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = folder / f"{group}_{number}.mp4"
        try:
            path.touch(exist_ok=False)  # claims the name, even against another recorder
        except FileExistsError:
            continue
        break
    try:
        write_video(path, take, feed.rate)
    except BaseException:
        path.unlink()
        raise
    return path

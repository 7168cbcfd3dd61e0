"""Video in and out: any clip becomes a stream of upright grey frames at a chosen rate."""

from eded.host.video.clips import (
    Clip,
    ClipInfo,
    Excerpt,
    Still,
    clip_name,
    duration,
    path_of,
    probe,
    read_frames,
)
from eded.host.video.grey import MAX_SIDE
from eded.host.video.timing import Timeline
from eded.host.video.writing import write_video

__all__ = [
    "MAX_SIDE",
    "Clip",
    "ClipInfo",
    "Excerpt",
    "Still",
    "Timeline",
    "clip_name",
    "duration",
    "path_of",
    "probe",
    "read_frames",
    "write_video",
]

"""Video in and out: any clip becomes a stream of upright grey frames at a chosen rate."""

from eded.host.video.clips import Clip, ClipInfo, Excerpt, Still, clip_name, probe, read_frames
from eded.host.video.frames import Timed, enough_frames, timed_frames
from eded.host.video.timing import Timeline
from eded.host.video.writing import write_video

__all__ = [
    "Clip",
    "ClipInfo",
    "Excerpt",
    "Still",
    "Timed",
    "Timeline",
    "clip_name",
    "enough_frames",
    "probe",
    "read_frames",
    "timed_frames",
    "write_video",
]

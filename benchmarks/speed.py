"""The default method on one core: beside optical flow, beside decoding, and a frame at a time.

To limit eded to AVX2, set NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+bmi2,+fma,+popcnt.
That does not limit OpenCV or FFmpeg.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.data import data_folder
from benchmarks.scenes import pasted
from eded import Recognizer, load
from eded.host.dataset import scan
from eded.host.speed.flow import beside_flow
from eded.host.speed.inputs import Input, in_memory
from eded.host.speed.interfaces import INTERFACES
from eded.host.speed.timing import best_times

_FULL_HD = 1920, 1080


def flow(root: Path, model: Path) -> None:
    weizmann, masks = scan(root / "weizmann").clips[1::3], root / "weizmann-masks.npz"
    for name, clips in {
        "Weizmann": weizmann,
        "over photographs": list(pasted(weizmann, masks, moving=False)),
        "over photographs, moving camera": list(pasted(weizmann, masks, moving=True)),
        "J-HMDB": scan(root / "jhmdb").clips[3::8],
    }.items():
        speeds = beside_flow(load(model).model_, clips)
        for size in ("source", "working"):
            own, dis = speeds[size]["recogniser"], speeds[size]["dis"]
            print(f"{name}, {size} size: {own:,.0f} frames/s, DIS {dis:,.0f}: {own / dis:.1f}×")


def files(root: Path, model: Path) -> None:
    films = scan(root / "jhmdb").clips
    inputs = [Input("Weizmann", scan(root / "weizmann").clips), Input("J-HMDB", films[::4])]
    frames = np.concatenate(in_memory(films[::100], load(model).frame_rate))[:75]
    for layout in ("yuv420p", "yuv420p10le"):
        video = _in_full_hd(frames, layout, model.with_name(f"{layout}.mp4"))
        inputs.append(Input(f"1080p {layout}", [video]))
    for data in inputs:
        for interface in ("python", "command"):
            work = INTERFACES[interface](load(model, jobs=1), model, data)
            times = best_times({"eded": work.eded, "floor": work.peers["decoding to grey"]})
            own, floor = (each.cpu_seconds for each in times.values())
            print(
                f"{data.name}, {interface}: {work.frames / own:,.0f} frames/s, "
                f"{own / floor:.2f}× the time of decoding to grey"
            )


def _in_full_hd(frames: np.ndarray, layout: str, path: Path) -> Path:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, options={"preset": "superfast"})
        (stream.width, stream.height), stream.pix_fmt = _FULL_HD, layout
        for frame in frames:
            large = cv2.resize(frame, _FULL_HD, interpolation=cv2.INTER_CUBIC)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(large, "gray")))
        container.mux(stream.encode(None))
    return path


def stream(root: Path, model: Path) -> None:
    """Weizmann's clips end to end, so that an action is always under way."""
    recognizer = load(model, jobs=1)
    frames = np.concatenate(in_memory(scan(root / "weizmann").clips[1::6], recognizer.frame_rate))

    def push(video: np.ndarray) -> None:
        running, period = recognizer.stream(), float(1 / recognizer.frame_rate)
        for number, frame in enumerate(video):
            running.push(frame, number * period)

    for size in [(160, 120), (320, 240), (640, 480)]:
        video = np.array([cv2.resize(frame, size) for frame in frames])
        work = {
            "push": push,
            "detect": lambda video: list(recognizer.detect(video)),
            "predict": lambda video: recognizer.predict([video]),
        }
        times = best_times({name: partial(each, video) for name, each in work.items()})
        own, detect, predict = (1e6 * each.cpu_seconds / len(video) for each in times.values())
        print(
            f"{size[0]}×{size[1]}: push takes {own:.1f} µs a frame, "
            f"{own / detect:.2f}× detect and {own / predict:.2f}× predict"
        )


def main() -> None:
    parts = {part.__name__: part for part in (flow, files, stream)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--model", type=Path, help="default: one trained on Weizmann")
    root, given = data_folder(parser), parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, model = scan(root / "weizmann"), Path(folder, "model.eded")
        (load(given.model) if given.model else Recognizer().fit(data.clips, data.labels)).save(
            model
        )
        if hasattr(os, "sched_setaffinity"):  # FFmpeg would decode large frames on every core
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        for name in [given.only] if given.only else parts:
            parts[name](root, model)


if __name__ == "__main__":
    main()

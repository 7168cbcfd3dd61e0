"""How long `eded compare` takes on 100 VGA clips, start-up included, and when each row comes."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

from benchmarks.data import data_folder
from benchmarks.scenes import pasted
from eded.host.dataset import scan
from eded.host.runtime.threads import in_threads
from eded.host.video import write_video

_CLIPS, _SIZE, _RATE = 100, (640, 480), 25


def write_clips(root: Path, folder: Path) -> None:
    """Weizmann's actors over photographs, enlarged. Ten appear twice, over other photographs."""
    clips = scan(root / "weizmann").clips
    clips = (clips + clips[::9])[:_CLIPS]
    paths = [folder / clip.parent.name / f"{clip.stem}_{n}.mp4" for n, clip in enumerate(clips)]
    if all(path.exists() for path in paths):
        return
    videos = list(pasted(clips, root / "weizmann-masks.npz", moving=0))

    def write(number: int) -> None:
        paths[number].parent.mkdir(parents=True, exist_ok=True)
        write_video(paths[number], (cv2.resize(frame, _SIZE) for frame in videos[number]), _RATE)

    list(in_threads(write, range(_CLIPS), None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", metavar="LIST", help="as for `eded compare`")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips for another run")
    root, given = data_folder(parser), parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_clips(root, folder := given.clips or Path(scratch))
        command = [sys.executable, "-m", "eded", "compare", folder]
        command += ["--methods", given.methods] if given.methods else []
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                print(f"{time.perf_counter() - start:5.0f} s  {line}", end="", flush=True)
        seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"In all {seconds:.0f} s, and {used.ru_utime + used.ru_stime:.0f} CPU-seconds")
    raise SystemExit(process.returncode)


if __name__ == "__main__":
    main()

"""The time and memory of `eded train` from files, start-up included and with nothing cached."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import data_folder
from eded.host.dataset import scan

ROUNDS = 3


def train(data: Path) -> tuple[float, float]:
    """Seconds, and the peak of memory in GB."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "eded", "train", data, "-o", f"{folder}/model.eded"]
        start = time.perf_counter()
        environment = os.environ | {"EDED_CACHE": folder}
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{data}: training failed")
        return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def tenfold(data: Path, folder: Path) -> Path:
    """Ten copies of each clip. A few more bytes keep the cache from knowing them for one."""
    for clip in scan(data).clips:
        (own := folder / clip.parent.name).mkdir(exist_ok=True)
        for number in range(10):
            padding = (8 + number).to_bytes(4) + b"free" + bytes(number)
            (own / f"{clip.stem}_{number}.mp4").write_bytes(clip.read_bytes() + padding)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenfold", action="store_true", help="also on ten times utd-depth")
    root, given = data_folder(parser), parser.parse_args()
    for name in ("weizmann", "utd-depth"):
        seconds, memory = min(train(root / name) for _ in range(ROUNDS))
        print(f"{name}: {seconds:.1f} s, {memory:.2f} GB", flush=True)
    if given.tenfold:
        with tempfile.TemporaryDirectory() as folder:
            seconds, memory = train(tenfold(root / "utd-depth", Path(folder)))
        print(f"ten times utd-depth: {seconds:.1f} s, {memory:.2f} GB")


if __name__ == "__main__":
    main()

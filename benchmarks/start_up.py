"""The time and memory of commands on one short clip, beside importing NumPy and PyAV."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from eded.host.speed.inputs import GENERATED
from eded.host.speed.timing import best_times

_EDED = [sys.executable, "-m", "eded"]
# Linux only. A child's `ru_maxrss` would include the peak of this process.
_EDED_THEN_PEAK = """
from eded.host.commands import main
main(standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""

run = partial(subprocess.run, check=True, capture_output=True)


def peak_memory(*words: object) -> tuple[list[bytes], float]:
    """The lines that an eded command prints, and the most MiB that it holds."""
    *lines, peak = run([sys.executable, "-c", _EDED_THEN_PEAK, *words]).stdout.splitlines()
    return lines, int(peak) / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (clip,), model = GENERATED["short"](folder).clips, folder / "model.eded"
        run([*_EDED, "train", GENERATED["clips"](folder).clips[0].parents[1], "-o", model])
        commands = {
            "--help": ["--help"],
            "predict": ["predict", model, clip],
            "detect": ["detect", model, clip],
            "watch": ["watch", model, clip, "--duration", "0.01"],  # it plays a file in real time
        }
        run([*_EDED, *commands["detect"]])  # compiles what training did not need
        peaks = {name: peak_memory(*words)[1] for name, words in commands.items()}
        peaks["watch"] = peak_memory("watch", model, clip)[1]
        work = {name: partial(run, [*_EDED, *words]) for name, words in commands.items()}
        times = best_times({"": partial(run, [sys.executable, "-c", "import numpy, av"]), **work})
        floor = times.pop("").cpu_seconds
        print(f"{'import numpy, av':17} {floor:6.3f} s of CPU time")
        for name, (_, seconds) in times.items():
            print(
                f"eded {name:12} {seconds:6.3f} s  {seconds / floor:4.2f}×  {peaks[name]:3.0f} MiB"
            )
        for name in ("predict", "detect"):
            began, empty = time.perf_counter(), str(folder / f"empty-{name}")
            work[name](env=os.environ | {"NUMBA_CACHE_DIR": empty, "EDED_CACHE": empty})
            print(f"eded {name}, with no kernel compiled: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()

"""`eded --help`, and `eded predict` on one short clip, beside importing NumPy and PyAV."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from eded.host.speed.inputs import GENERATED
from eded.host.speed.timing import best_times

run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    eded = shutil.which("eded", path=Path(sys.executable).parent)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (clip,), model = GENERATED["short"](folder).clips, folder / "model.eded"
        run([eded, "train", GENERATED["clips"](folder).clips[0].parents[1], "-o", model])
        commands = {
            "import numpy, av": [sys.executable, "-c", "import numpy, av"],
            "eded --help": [eded, "--help"],
            "eded predict": [eded, "predict", model, clip],
        }
        times = best_times({name: partial(run, words) for name, words in commands.items()})
        for name, took in times.items():
            ratio = took.seconds / times["import numpy, av"].seconds
            print(f"{name:20} {took.seconds:6.3f} s  {ratio:5.2f}×")
        began, empty = time.perf_counter(), str(folder / "empty")
        run(
            commands["eded predict"],
            env=os.environ | {"NUMBA_CACHE_DIR": empty, "EDED_CACHE": empty},
        )
        print(f"{'with nothing cached':20} {time.perf_counter() - began:6.3f} s")


if __name__ == "__main__":
    main()

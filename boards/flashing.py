"""Loading a bitstream with openFPGALoader."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from eded.errors import EdedError

REPORT = "report.json"

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# After a failed Gowin write, or an iCE40 that does not start, it says so but exits with 0.
_FAILED = re.compile(r"\b(?:FAIL|Fail|aborting)\b")
_TOLD_LINES = 3


def find_loader() -> str:
    tool = shutil.which("openFPGALoader")
    if tool is None:
        raise EdedError(
            "openFPGALoader: not found; install it (Debian: apt install openfpgaloader)"
        )
    return tool


def usb_permission() -> str:
    """What to do if a USB device is there but cannot be opened."""
    if sys.platform == "win32":
        return "give the board's interface 0 the WinUSB driver, with Zadig"
    if sys.platform == "linux":
        return "install openFPGALoader's udev rules, join their group, and plug the board in again"
    return "close any other program that uses the board"


def flash(folder: Path, *, persist: bool = False) -> Path:
    """Load the bitstream that `eded build` left in `folder`, into RAM or, to last, into flash."""
    path = (folder.parent if folder.is_file() else folder) / REPORT
    try:
        report = json.loads(path.read_bytes())
        bitstream, board = path.resolve().parent / Path(report["bitstream"]).name, report["loader"]
    except OSError as error:
        raise EdedError(f"{path}: {error.strerror}; give a folder from `eded build`") from error
    except (ValueError, KeyError, TypeError) as error:
        raise EdedError(f"{path}: not a report from `eded build`; build again") from error
    if not bitstream.is_file():
        raise EdedError(f"{bitstream}: the bitstream is missing; build again")
    options = [f"--board={board}", *(["--write-flash"] if persist else [])]
    done = subprocess.run(
        [find_loader(), *options, str(bitstream)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    output = _COLOURS.sub("", done.stdout).replace(str(bitstream), "the bitstream")
    lines = [line for line in output.splitlines() if line.strip()]
    failures = [line for line in lines if _FAILED.search(line)]
    if done.returncode or failures:
        cause = " ".join(" ".join((failures or lines)[-_TOLD_LINES:]).split()) or "no message"
        raise EdedError(f"{bitstream}: openFPGALoader failed ({cause}); {_advice(output)}")
    return bitstream


def _advice(output: str) -> str:
    """The first three are libftdi's words."""
    if "device not found" in output:
        return "check that the board is plugged in, with a cable that carries data"
    if "usb_open() failed" in output:
        return usb_permission()
    if "unable to claim" in output:
        return "close the other program that is using the board"
    return "check that it was built for this board, and plug the board in without a hub"

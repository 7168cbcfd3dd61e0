"""The command line that every benchmark shares."""

import argparse
import os
from pathlib import Path
from typing import Any

GESTURE_SETS = ("utd-depth", "finger-gestures", "webcam-gestures", "signs")
SETS = (*GESTURE_SETS, "weizmann", "ut-interaction", "jhmdb")
FOLDS = {"signs": 4, "jhmdb": 5}  # the others leave out one group at a time


def data_folder(about: str | argparse.ArgumentParser | None) -> Path:
    """`about` is the script's description, or its parser if it has options of its own."""
    is_parser = isinstance(about, argparse.ArgumentParser)
    parser = about if is_parser else argparse.ArgumentParser(description=about)
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        default=os.environ.get("EDED_DATA"),
        help="the folder that holds weizmann/ and the other sets (default: $EDED_DATA)",
    )
    folder = parser.parse_args().data
    if folder is None:
        parser.error("give the data folder, or set EDED_DATA")
    return folder


def board_settings(board: str | None) -> dict[str, Any]:
    """What `eded train --board` gives the recogniser, for a model of 16 classes."""
    from eded.host.deployment.building import sized_for

    return sized_for(board, 16, {}) if board else {}

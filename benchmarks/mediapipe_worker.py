"""The half of mediapipe_peer.py that runs in MediaPipe's own environment. It imports none of eded.

Each line of input is JSON that names a `clip` and the `options` of MediaPipe Hands. The line in
reply has the clip's `aspect`, each frame's `hands`, and the CPU `seconds` with decoding included.
"""

import json
import sys
import time
from typing import Any

import cv2
import mediapipe
import numpy as np

VERSION = "0.10.14"  # its wheel holds the models


def track(tracker: Any, clip: str) -> dict[str, Any]:
    # A black frame loses the last clip's hands, and loads the models before the clock starts.
    while tracker.process(np.zeros((64, 64, 3), np.uint8)).multi_hand_landmarks:
        pass
    start = time.process_time()  # not the thread's, as the graph runs on threads of its own
    video, results, aspect = cv2.VideoCapture(clip, cv2.CAP_FFMPEG), [], 1.0
    while (frame := video.read()[1]) is not None:
        results.append(tracker.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)))
        aspect = frame.shape[1] / frame.shape[0]
    seconds = time.process_time() - start
    if not results:
        sys.exit(f"{clip}: OpenCV cannot read it")
    return {"aspect": aspect, "seconds": seconds, "hands": list(map(_hands, results))}


def _hands(result: Any) -> list[list[list[float]]]:
    """[hand, landmark, x y z], in fractions of the frame."""
    return [
        [[round(value, 4) for value in (point.x, point.y, point.z)] for point in hand.landmark]
        for hand in result.multi_hand_landmarks or ()
    ]


def main() -> None:
    if mediapipe.__version__ != VERSION:
        sys.exit(f"MediaPipe is {mediapipe.__version__} here; install mediapipe=={VERSION}")
    cv2.setNumThreads(1)
    options, tracker = None, None
    for request in map(json.loads, sys.stdin):
        if request["options"] != options:
            if tracker:
                tracker.close()
            options = request["options"]
            tracker = mediapipe.solutions.hands.Hands(**options)
        print(json.dumps(track(tracker, request["clip"])), flush=True)


if __name__ == "__main__":
    main()

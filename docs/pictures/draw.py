"""Draws the manual's pictures, from generated clips: python docs/pictures/draw.py"""

import tempfile
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import eded
from eded import golden
from eded.golden.config import FRAMES_PER_STEP, MIN_FRAMES, NAT
from eded.host.detection.annotating import annotate
from eded.host.model import Model
from eded.host.reports.snapshots import snapshot
from eded.host.reports.stages import sheet
from eded.host.video import read_frames, write_video
from eded.host.video.gestures import RATE, gesture_clip

HERE = Path(__file__).parent
TAUGHT = ("swipe-left", "swipe-right", "wave")
SHOWN = {
    "swipe-right": "A swipe to the right",
    "swipe-left": "A swipe to the left",
    "wave": "A wave",
    "swipe-up": "A movement never taught",
}
PEOPLE, NEW_PERSON = range(6), 11
REST = 25  # still frames after a gesture
ZOOM = 2
# The panels of `eded inspect`'s sheet, which has two rows of four.
PANELS = {"change": (0, 1), "edges": (2, 3), "motion": (4, 5), "patches": (6,)}
PLOT = {"figsize": (8.3, 3), "layout": "constrained"}
STYLE = {"font.size": 11, "axes.spines.top": False, "axes.spines.right": False}


def main() -> None:
    clips = [gesture_clip(name, person) for name in TAUGHT for person in PEOPLE]
    recognizer = eded.Recognizer().fit(clips, [name for name in TAUGHT for _ in PEOPLE])
    swipe = gesture_clip("swipe-right", NEW_PERSON)
    draw_stages(recognizer.model_, swipe)
    with plt.rc_context(STYLE):
        draw_matches(recognizer.model_)
        draw_scores(recognizer.model_, swipe)
        draw_at_work(recognizer)


def draw_stages(model: Model, clip: np.ndarray) -> None:
    whole = sheet(model, snapshot(model, clip, len(clip) // 2))
    panels = [panel for row in np.vsplit(whole, 2) for panel in np.hsplit(row, 4)]
    for name, numbers in PANELS.items():
        save(name, np.hstack([panels[number] for number in numbers]))


def draw_matches(model: Model) -> None:
    """In the middle step of each of two gestures."""
    matches = {}
    for name in ("swipe-right", "swipe-left"):
        clip = gesture_clip(name, NEW_PERSON)
        results = list(golden.detect(clip, model.config, model.parameters))
        matches[name] = results[len(results) // 2].matches
    order = np.argsort(matches["swipe-left"] - matches["swipe-right"])

    figure, rows = plt.subplots(len(matches), sharex=True, sharey=True, **PLOT)
    for axes, name in zip(rows, matches, strict=True):
        axes.bar(range(len(order)), matches[name][order])
        axes.set(ylabel="match", title=f"During a {name}", xticks=[], xmargin=0.01)
    axes.set(
        xlabel="The prototypes, from those that prefer swipe-right to those that prefer swipe-left"
    )
    save("matches", pixels_of(figure))


def draw_scores(model: Model, clip: np.ndarray) -> None:
    """From the first motion to the event."""
    results = list(golden.detect([*clip, *[clip[-1]] * REST], model.config, model.parameters))
    (found,) = (step for step, result in enumerate(results) if result.label is not None)
    scores = np.array([result.scores for result in results[: found + 1]]) / NAT
    seconds = (MIN_FRAMES - 1 + FRAMES_PER_STEP * np.arange(len(scores))) / float(RATE)
    threshold = model.parameters.rule.event_threshold / NAT

    figure, axes = plt.subplots(**PLOT)
    axes.plot(seconds, scores, label=model.classes)
    axes.axhline(threshold, color="grey", linestyle="--", label="event threshold")
    axes.axvline(len(clip) / float(RATE), color="grey", linestyle=":", label="the hand stops")
    axes.plot(seconds[-1], scores[-1].max(), "k*", markersize=13, label="event")
    axes.set(xlabel="seconds", ylabel="score, in nats")
    figure.legend(loc="outside right center", frameon=False)
    save("scores", pixels_of(figure))


def draw_at_work(recognizer: eded.Recognizer) -> None:
    """The middle frame of what `eded detect --annotate` writes for each movement."""
    figure, row = plt.subplots(1, len(SHOWN), figsize=(13.2, 3.15), layout="constrained")
    for axes, (name, title) in zip(row, SHOWN.items(), strict=True):
        clip = gesture_clip(name, NEW_PERSON)
        frames = [cv2.resize(frame, None, fx=ZOOM, fy=ZOOM) for frame in clip]
        with tempfile.TemporaryDirectory() as folder:
            write_video(video := Path(folder, "new.mp4"), frames, RATE)
            events = list(recognizer.detect(video))
            annotate(marked := Path(folder, "marked.mp4"), video, events, recognizer.model_.config)
            axes.imshow(list(read_frames(marked, RATE, colour=True))[len(clip) // 2])
        said = ", ".join(str(event.label) for event in events) or "no event"
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_title(title, fontsize=15)
        axes.set_xlabel(f"eded: {said}", fontsize=16, fontweight="bold")
    save("at-work", pixels_of(figure))


def pixels_of(figure: Figure) -> np.ndarray:
    figure.canvas.draw()
    return np.asarray(figure.canvas.buffer_rgba())[..., :3]


def save(name: str, pixels: np.ndarray) -> None:
    """With a palette, which keeps the file small."""
    picture = Image.fromarray(pixels).quantize(
        256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE
    )
    picture.save(HERE / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()

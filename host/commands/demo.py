"""`eded demo`"""

import threading
from contextlib import suppress
from pathlib import Path

import click
import numpy as np

from eded.errors import EdedError
from eded.golden import DEFAULT, Parameters
from eded.golden.patches import PATCH_SHAPE
from eded.host.commands import options
from eded.host.commands.predict import predict
from eded.host.commands.printing import say, say_event
from eded.host.commands.train import train
from eded.host.commands.verify import check
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.dataset.segments import Recordings, Segment
from eded.host.deployment.verification import verify_each
from eded.host.detection.annotating import annotate
from eded.host.evaluation.events import DetectionEvaluation
from eded.host.methods import load
from eded.host.model import Model
from eded.host.reports.page import write_report
from eded.host.video import write_video
from eded.host.video.clips import duration
from eded.host.video.gestures import GESTURES, RATE, write_gestures
from eded.host.video.recordings import recording, timetable
from eded.sim.compiler import find_compiler

_PEOPLE = 4
_SCRIPT = ("swipe-right", "ball", "circle", "lamp", "swipe-up", "fan", "wave", "jolt", "swipe-left")
_ZOOM = 3


@click.command()
@click.option(
    "--keep",
    "folder",
    type=options.PATH,
    default="eded-demo",
    show_default=True,
    help="The folder for the clips, the model, the videos and the report.",
)
@click.pass_context
def demo(context: click.Context, folder: Path) -> None:
    """Train on generated gesture clips, find gestures in a video, and check simulated hardware."""
    data, model = folder / "train", folder / "gestures.eded"
    video, annotated, report = (folder / name for name in ("room.mp4", "found.mp4", "report.html"))
    clips = [
        folder / part / name / f"person{person + 1}_{name}.mp4"
        for part, people in (("train", _PEOPLE), ("unseen", 1))
        for name in GESTURES
        for person in range(people)
    ]
    videos = [(path, Kind.VIDEO) for path in (*clips, video, annotated)]
    check_outputs([(model, Kind.MODEL), (report, Kind.PAGE), *videos], make_folders=True)
    say("1. Generating clips of hand gestures")
    compiling = threading.Thread(target=_compile_simulator, daemon=True)
    compiling.start()
    write_gestures(data, _PEOPLE, seed=0)
    unseen = write_gestures(folder / "unseen", 1, seed=1)
    _heading("2. Training")
    context.invoke(train, data=data, output=model)
    _heading("3. Labelling clips that training did not see")
    context.invoke(predict, model_path=model, videos=unseen)
    _heading("4. Finding gestures among a ball, a lamp, a fan and a jolt of the camera")
    write_video(video, recording(_SCRIPT, seed=10, zoom=_ZOOM), RATE)
    _detect(model, video, annotated, report)
    _heading("5. Comparing simulated hardware with the golden model")
    compiling.join()
    _verify(model, unseen)
    _heading(f"Play {annotated}, and open {report} in a browser.")


def _compile_simulator() -> None:
    """It takes as long as all the rest, and depends only on a model's size."""
    shape = len(GESTURES), DEFAULT.states, DEFAULT.prototypes
    prototypes = np.zeros((DEFAULT.prototypes, *PATCH_SHAPE), np.uint16)
    blank = Parameters(prototypes, np.zeros(shape, np.int8), np.zeros(shape[:2], np.int32))
    with suppress(EdedError):  # verifying will meet the fault again, and report it
        list(verify_each(Model(DEFAULT, blank, GESTURES, RATE), []))


def _verify(model: Path, clips: list[Path]) -> None:
    try:
        find_compiler()
    except EdedError as error:  # the rest of the demo needs none
        say(f"Left out. {error}")
    else:
        check(Model.load(model), clips, "sim", False)


def _detect(model: Path, video: Path, annotated: Path, report: Path) -> None:
    recognizer = load(model)
    events = list(recognizer.detect(video))
    for event in events:
        say_event(event, as_json=False)
    annotate(annotated, video, events, recognizer.model_.config)
    segments = [Segment(video, *gesture) for gesture in timetable(_SCRIPT)]
    truth = Recordings(video, {video: duration(video)}, segments)
    result = DetectionEvaluation(truth, {video: events}, 1, recognizer)
    write_report(report, result, f"Gestures found in {video.name}", {"video": "generated"})


def _heading(title: str) -> None:
    say("")
    say(title)

"""`eded detect`"""

from dataclasses import replace
from pathlib import Path

import click

from eded.errors import EdedError
from eded.host.commands import options
from eded.host.commands.printing import say, say_event
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.detection.exporting import write_csv, write_vtt
from eded.host.methods import load_trained
from eded.host.methods.default.runner import Runner
from eded.host.video import Still
from eded.host.video.images import is_image
from eded.host.video.writing import encoder_for


@click.command()
@options.model
@click.argument("video", type=options.PATH)
@click.option(
    "--annotate", type=options.PATH, help="Write a copy with boxes, labels and the motion field."
)
@click.option("--csv", type=options.PATH, help="Write the events as a table.")
@click.option("--vtt", type=options.PATH, help="Write the events as WebVTT subtitles.")
@options.min_score
@options.backend
@options.as_json
def detect(
    model_path: Path,
    video: Path,
    annotate: Path | None,
    csv: Path | None,
    vtt: Path | None,
    min_score: float,
    backend: str,
    as_json: bool,
) -> None:
    """Find the actions in VIDEO, of any length, and print a line for each.

    With a model of the method forest or interaction, VIDEO may also be an image.
    """
    still = is_image(video) and not video.is_dir()
    copy = Kind.PICTURE if still else Kind.VIDEO
    asked = (annotate, copy), (csv, Kind.EVENTS), (vtt, Kind.SUBTITLES)
    outputs = [(path, kind) for path, kind in asked if path]
    check_outputs(outputs, [model_path, video])
    if annotate and still and not is_image(annotate):
        raise EdedError(
            f"{annotate}: the copy of an image is an image; end the name in .png or .jpg"
        )
    if annotate and not still:
        encoder_for(annotate)
    model = load_trained(model_path, backend=backend)
    events, count = [], 0
    for event in (event for event in model.detect(video) if event.score >= min_score):
        say_event(event, as_json)
        count += 1
        if outputs:
            events.append(event if annotate else replace(event, track=(), object_track=()))
    if not count and not as_json:
        say(f"{video}: no events", error=True)
    if csv:
        write_csv(csv, events, video)
    if vtt:
        write_vtt(vtt, events)
    if annotate:
        from eded.host.detection import annotating  # OpenCV is slow to import

        if still:
            annotating.annotate_still(annotate, Still(video), events)
        elif isinstance(model, Runner):
            annotating.annotate(annotate, video, events, model.model.config, model.model.rate)
        else:
            annotating.annotate(annotate, video, events)

"""`eded train`"""

from pathlib import Path
from typing import Any

import click

from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.detection.segments import files_in, read_data
from eded.host.labels import require_classes
from eded.host.methods import takes_stills
from eded.host.outputs import Kind, check_outputs


@click.command()
@click.argument("data", type=options.PATH)
@click.option("--output", "-o", type=options.PATH, required=True, help="The model file to write.")
@options.training
@options.as_json
def train(data: Path, output: Path, as_json: bool, **settings: Any) -> None:
    """Learn a model from DATA.

    DATA is a folder with a folder of clips for each class, or a CSV of video, label, start and end.
    """
    training = read_data(data, stills=takes_stills(settings["method"]))
    check_outputs([(output, Kind.MODEL)], [*files_in(training), *options.paths_in(settings)])
    clips, labels = training.training_clips()
    require_classes(labels, data)
    method = options.estimator(classes=len(set(labels)), **settings)
    method.fit(clips, labels)
    method.save(output)
    classes, handed = method.classes_.tolist(), method.handed_.tolist()
    if as_json:
        say_json(model=str(output), clips=len(clips), classes=classes, handed=handed)
        return
    say(f"{output}: {len(classes)} classes from {len(clips)} clips: {', '.join(classes)}")
    if handed and settings["mirror"] is None and settings["method"] != "interaction":
        which = "every class" if handed == classes else ", ".join(handed)
        say(f"Left and right matter for {which}. If they should not, add --mirror.")

"""`eded train`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.commands.training import estimator, paths_in, training_options
from eded.host.dataset.labels import require_classes
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.dataset.segments import files_in, read_data
from eded.host.methods import estimator_class

if TYPE_CHECKING:
    from eded.host.methods.default.alarms import Calibration


@click.command()
@click.argument("data", type=options.PATH)
@click.option("--output", "-o", type=options.PATH, required=True, help="The model file to write.")
@training_options
@options.as_json
def train(data: Path, output: Path, as_json: bool, **settings: Any) -> None:
    """Learn a model from DATA.

    DATA is a folder with a folder of clips for each class, or a CSV of video, label, start and end.
    """
    training = read_data(data, stills=estimator_class(settings["method"]).takes_stills)
    check_outputs([(output, Kind.MODEL)], [*files_in(training), *paths_in(settings)])
    clips, labels = training.training_clips()
    require_classes(labels, data)
    method = estimator(classes=len(set(labels)), **settings)
    method.fit(clips, labels)
    method.save(output)
    classes, handed = method.classes_.tolist(), method.handed_.tolist()
    calibration = getattr(method, "calibration_", None)  # only the default method has one
    if as_json:
        more = {"calibration": _as_json(calibration)} if calibration else {}
        say_json(model=str(output), clips=len(clips), classes=classes, handed=handed, **more)
        return
    say(f"{output}: {len(classes)} classes from {len(clips)} clips: {', '.join(classes)}")
    if handed and settings["mirror"] is None and "mirror" in method.get_params():
        which = "every class" if handed == classes else ", ".join(handed)
        say(f"Left and right matter for {which}. If they should not, add --mirror.")
    if calibration:
        for line in _in_words(calibration):
            say(line)


def _as_json(calibration: "Calibration") -> dict[str, object]:
    return {**asdict(calibration), "measured": calibration.is_measured}


def _in_words(calibration: "Calibration") -> list[str]:
    lines = [
        f"False alarms are set to {calibration.false_alarms_per_hour:g} an hour, which misses "
        f"{calibration.missed:.0%} of the training actions, and more of a stranger's."
    ]
    if calibration.hours:
        lines.append(
            f"False alarms in {60 * calibration.hours:.1f} minutes of `none` that were held out: "
            f"{calibration.false_alarms}."
        )
    if not calibration.is_measured:
        lines.append(
            "There is too little footage to tell the true rate, which may be far higher. "
            f"Telling it takes {calibration.hours_needed:.2g} hours of the room in a class `none`."
        )
    return lines

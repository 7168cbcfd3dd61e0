"""`eded demo`"""

import tempfile
from pathlib import Path

import click

from eded.host.commands import options
from eded.host.commands.predict import predict
from eded.host.commands.printing import say
from eded.host.commands.train import train
from eded.host.commands.verify import check
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.model import Model
from eded.host.video.gestures import GESTURES, write_gestures

_PEOPLE = 4


@click.command()
@click.option("--keep", type=options.PATH, help="Leave the clips and the model in this folder.")
@click.pass_context
def demo(context: click.Context, keep: Path | None) -> None:
    """Generate gesture clips, train on them, label unseen ones and verify on simulated hardware."""
    folder = keep or Path(context.with_resource(tempfile.TemporaryDirectory(prefix="eded-")))
    data, model = folder / "train", folder / "gestures.eded"
    clips = [
        (folder / part / name / f"person{person + 1}_{name}.mp4", Kind.VIDEO)
        for part, people in (("train", _PEOPLE), ("unseen", 1))
        for name in GESTURES
        for person in range(people)
    ]
    check_outputs([(model, Kind.MODEL), *clips], make_folders=True)
    say("1. Generating clips of hand gestures")
    write_gestures(data, _PEOPLE, seed=0)
    unseen = write_gestures(folder / "unseen", 1, seed=1)
    _heading("2. Training")
    context.invoke(train, data=data, output=model)
    _heading("3. Labelling clips that training did not see")
    context.invoke(predict, model_path=model, videos=unseen)
    _heading("4. Comparing simulated hardware with the golden model")
    check(Model.load(model), unseen, "sim", False)


def _heading(title: str) -> None:
    say("")
    say(title)

"""`eded inspect`"""

from pathlib import Path

import click

from eded.errors import EdedError
from eded.host.commands import options
from eded.host.commands.printing import say
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.model import Model
from eded.host.reports.stages import is_picture, write_stages
from eded.host.video.writing import encoder_for


@click.command()
@options.model
@click.argument("video", type=options.PATH)
@click.option(
    "--output",
    "-o",
    type=options.PATH,
    help="A .png for one frame, or a video for all.  [default: the video's name and -stages.png]",
)
@click.option(
    "--frame",
    type=click.IntRange(min=1),
    help="Its number at the model's rate; frame 0 has no motion.  [default: the busiest]",
)
def inspect(model_path: Path, video: Path, output: Path | None, frame: int | None) -> None:
    """Draw what each stage of the recogniser makes of VIDEO, side by side."""
    output = output or Path(f"{video.absolute().stem}-stages.png")
    if not is_picture(output):
        try:
            encoder_for(output)
        except EdedError as error:
            raise EdedError(f"{error}, or in .png for a picture") from error
    kind = Kind.PICTURE if is_picture(output) else Kind.VIDEO
    check_outputs([(output, kind)], [model_path, video])
    drawn = write_stages(output, Model.load(model_path), video, frame)
    say(f"{output}: {'every frame' if drawn is None else f'frame {drawn}'}")

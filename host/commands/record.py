"""`eded record`"""

from fractions import Fraction
from functools import partial
from typing import Any

import click

from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.live.feed import Feed
from eded.host.live.recording import record_clips
from eded.host.live.sources import fixed_rate
from eded.host.video.frames import parse_rate


@click.command()
@click.argument("data", type=options.PATH)
@click.argument("label")
@click.option(
    "--source", default="0", show_default=True, help="A camera, board:PORT, stream URL or file."
)
@click.option("--clips", type=click.IntRange(min=1), default=5, show_default=True)
@click.option(
    "--seconds", type=click.FloatRange(0, 30), default=2, show_default=True, help="A clip's length."
)
@click.option(
    "--countdown",
    type=click.FloatRange(0, 3600),
    default=3,
    show_default=True,
    help="Seconds before each clip.",
)
@click.option("--group", help="The actor or scene.  [default: the date and time]")
@click.option("--rate", type=parse_rate, metavar="RATE", help="[default: 30, or a board's own]")
@options.patience
@options.as_json
def record(
    label: str,
    source: str,
    rate: Fraction | None,
    patience: float | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Capture clips of the action LABEL into its class folder in DATA. No file is overwritten."""
    prompt = partial(say, error=True)
    rate = rate or fixed_rate(source) or Fraction(30)
    with Feed(source, rate, colour=True, patience=patience, notify=prompt) as feed:
        for path in record_clips(feed, label=label, prompt=prompt, **how):
            if as_json:
                say_json(video=str(path), label=label)
            else:
                say(path)

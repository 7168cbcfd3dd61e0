"""`eded export`"""

import re
from pathlib import Path

import click

from eded.hdl.hardware import GRADES, Hardware
from eded.host.commands import options
from eded.host.commands.printing import say
from eded.host.export import DEFAULT_NAME, export_verilog
from eded.host.model import Model


def _size(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", text)):
        raise click.BadParameter(f"{text!r} is not a size such as 640x480")
    return int(sides[1]), int(sides[2])


@click.command()
@options.model
@click.option("--verilog", is_flag=True, expose_value=False, help="Write Verilog, the only format.")
@click.option(
    "--output", "-o", metavar="DIR", type=options.PATH, default="export", show_default=True
)
@click.option(
    "--speed",
    type=click.IntRange(min(GRADES), max(GRADES)),
    default=Hardware.speed,
    show_default=True,
    help="Speed grade. 3 takes two pixels a beat, and 4 takes four.",
)
@click.option("--name", metavar="MODULE", default=DEFAULT_NAME, show_default=True)
@click.option(
    "--clip",
    metavar="VIDEO",
    type=options.PATH,
    help="Make the test vectors from this.  [default: a generated clip]",
)
@click.option(
    "--camera",
    metavar="WIDTHxHEIGHT",
    callback=_size,
    help="Put a scaler in front, for frames of this size.",
)
@click.option("--snug", is_flag=True, help="Leave no room to load a larger model.")
def export(
    model_path: Path,
    output: Path,
    speed: int,
    name: str,
    clip: Path | None,
    camera: tuple[int, int] | None,
    snug: bool,
) -> None:
    """Write MODEL as an AXI core for vendor tools, with a testbench and a C driver."""
    model = Model.load(model_path)
    config, classes = model.config, len(model.classes)
    hardware = (Hardware.snug if snug else Hardware.holding)(config, classes, speed)
    for path in export_verilog(model, output, hardware, name, clip, camera):
        say(path)

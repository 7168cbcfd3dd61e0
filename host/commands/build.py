"""`eded build`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from eded.boards import BOARDS
from eded.hdl.hardware import GRADES
from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.deployment.building import build_into, plan
from eded.host.model import Model

_POSITIVE = click.FloatRange(0, 1000, min_open=True)


@click.command()
@click.argument("model_path", metavar="[MODEL]", type=options.PATH, required=False)
@click.option("--board", required=True, help=f"{', '.join(BOARDS)}, or your own .py file.")
@click.option("--output", "-o", type=options.PATH, help="The folder to build into.")
@click.option("--link", type=click.Choice(["uart", "ft232h"]), help="To the host.  [default: uart]")
@click.option("--camera", is_flag=True, help="Bake the model in, and find events with no host.")
@click.option("--picture", is_flag=True, help="Send the camera's picture to the host. No MODEL.")
@click.option(
    "--window",
    type=_POSITIVE,
    metavar="SECONDS",
    help="How long a camera build remembers evidence.  [default: the model's]",
)
@click.option(
    "--motion-field", is_flag=True, help="Let the host have the motion field, for --flow eded."
)
@click.option("--speed", type=click.IntRange(min(GRADES), max(GRADES)), help="The speed grade.")
@click.option("--clock", "clock_mhz", type=_POSITIVE, help="The clock in MHz.")
@click.option("--baud", type=click.IntRange(min=300), help="The UART's rate.")
@click.option("--estimate", is_flag=True, help="Only say whether it fits.")
@options.as_json
def build(
    model_path: Path | None,
    output: Path | None,
    link: Any,
    camera: bool,
    picture: bool,
    estimate: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Make a bitstream that runs MODEL. The board sets the defaults."""
    for_models = camera, link, choices["motion_field"], choices["window"], choices["speed"]
    if picture and (model_path or any(for_models)):
        raise click.UsageError("--picture builds run no model: drop MODEL and the options for one")
    if not (picture or model_path):
        raise click.UsageError("give a MODEL, or use --picture")
    if camera and (link or choices["motion_field"]):
        raise click.UsageError("--camera builds have no host: drop --link and --motion-field")
    if output is None and not estimate:
        raise click.UsageError("give a folder with -o, or use --estimate")
    model = Model.load(model_path) if model_path else None
    design = plan(model, mode="camera" if camera else link or "uart", **choices)
    chip, needed = design.board.chip, design.estimate
    if estimate and as_json:
        say_json(fits=True, **asdict(needed), hardware=asdict(design.hardware))
        return
    say(
        f"It fits: about {needed.luts} of {chip.luts} LUTs, "
        f"and {needed.brams} of {chip.brams} block RAMs.",
        error=not estimate,
    )
    if design.model and len(design.model.actions) > (pins := design.board.pulse_pins):
        say(f"The board has pulse pins for only the first {pins} actions.", error=True)
    if estimate or output is None:
        return
    report = build_into(design, output, lambda step: say(f"{step}...", error=True))
    if as_json:
        say_json(**report)
        return
    say(
        f"{report['bitstream']}: {report['luts']} LUTs, {report['brams']} block RAMs, "
        f"{report['clock_mhz']:g} MHz (post-route limit {report['fmax_mhz']:g})"
    )

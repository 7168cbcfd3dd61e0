"""`eded verify`"""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from eded.errors import EdedError
from eded.hdl.hardware import GRADES, Hardware
from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.dataset import expand
from eded.host.deployment.verification import verify_each
from eded.host.model import Model


@click.command()
@options.model
@click.argument("videos", metavar="VIDEO...", type=options.PATH, nargs=-1, required=True)
@options.backend_among(["sim", "board"], "sim")
@click.option(
    "--speed",
    type=click.IntRange(min(GRADES), max(GRADES)),
    help=f"The simulated build's speed grade.  [default: {Hardware.speed}]",
)
@options.jobs
@options.as_json
def verify(
    model_path: Path, videos: tuple[Path, ...], backend: str, as_json: bool, **settings: Any
) -> None:
    """Run each VIDEO on the hardware and on the golden model. Exit with 0 only if all is equal."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "speed" in given and backend != "sim":
        raise click.UsageError(
            "--speed is for the simulator; a board has the speed it was built with"
        )
    check(Model.load(model_path), expand(videos), backend, as_json, **given)


def check(
    model: Model, clips: Sequence[Path], backend: str, as_json: bool, **settings: Any
) -> None:
    rows: list[dict[str, object]] = []
    pixels = clocks = 0
    stages: tuple[str, ...] = ()
    with closing(verify_each(model, clips, backend, progress=True, **settings)) as verdicts:
        for clip, verdict in zip(clips, verdicts, strict=True):
            if isinstance(verdict, EdedError):
                say(verdict, error=True)
                rows.append({"video": str(clip), "equal": False, "error": str(verdict)})
                continue
            pixels, clocks = pixels + verdict.pixels, clocks + verdict.clocks
            stages, difference = verdict.stages, verdict.difference
            rate = verdict.pixels / verdict.clocks
            row = {"video": str(clip), "equal": not difference, "difference": difference}
            rows.append(row | {"pixels_per_clock": rate})
            if difference:
                say(f"{clip}: differs in {difference}", error=True)
            elif not as_json:
                say(f"{clip}: equal, {rate:.2f} pixels a clock")
    equal = sum(bool(row["equal"]) for row in rows)
    overall = pixels / clocks if clocks else None
    if as_json:
        say_json(equal=equal == len(rows), stages=stages, pixels_per_clock=overall, clips=rows)
    elif overall:
        where = "simulated" if backend == "sim" else "on the board, link included"
        say(f"{equal} of {len(rows)} clips equal the golden model in {', '.join(stages)}.")
        say(f"{overall:.2f} pixels a clock ({where}).")
    if equal < len(rows):
        raise click.exceptions.Exit(1)

"""`eded doctor`"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import click

from eded.errors import EdedError
from eded.extras import missing_extra
from eded.host.commands.printing import say
from eded.host.live.feed import Feed
from eded.sim.compiler import find_compiler


@click.command()
@click.option("--port", envvar="EDED_PORT", help="Ask the board on this port how it is.")
@click.option("--source", help="Read a frame from this camera or stream.")
def doctor(port: str | None, source: str | None) -> None:
    """Check the tools, the loader and USB, and say what to do about each fault."""
    checks: list[Callable[[], str]] = [lambda: f"compiler: {find_compiler()[0]}"]
    checks += [partial(_for_boards, name) for name in ("tools", "loader", "usb")]
    checks += [partial(_for_boards, "board", port)] if port else []
    checks += [partial(_camera, source)] if source else []
    faults: list[str] = []
    for check in checks:
        try:
            say(check())
        except EdedError as error:
            faults += error.args
    if faults:
        raise EdedError(*dict.fromkeys(faults))


def _for_boards(check: str, *arguments: str) -> str:
    try:
        from eded.boards import doctor
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, "fpga") from error
    return getattr(doctor, check)(*arguments)


def _camera(source: str) -> str:
    with Feed(source, Fraction(25), notify=partial(say, error=True)) as feed:
        _, frame = next(next(feed.connections()))
    return f"{feed.name}: gives frames of {frame.shape[1]}×{frame.shape[0]}"

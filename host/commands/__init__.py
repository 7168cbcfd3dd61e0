"""The command line. A command's module is imported only when it is asked for."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import click

from eded.errors import EdedError, EdedWarning, one_line
from eded.host.runtime.garbage import not_collecting

_SUMMARIES = {
    "demo": "Train, predict, verify and detect on generated clips.",
    "train": "Learn a model from class folders or a CSV of segments.",
    "extend": "Add clips or classes to a sparse model.",
    "predict": "Label clips.",
    "detect": "Find actions in a long video.",
    "watch": "Report actions live, from a camera or a stream.",
    "record": "Capture labelled clips from a camera.",
    "evaluate": "Measure accuracy on clips left out of training.",
    "compare": "Try every method on your clips, in one table.",
    "inspect": "Draw what each stage makes of a video.",
    "verify": "Compare the hardware with the golden model, bit for bit.",
    "export": "Write a model as a Verilog core with AXI ports.",
    "build": "Make a bitstream for a board.",
    "flash": "Load a bitstream onto its board.",
    "doctor": "Check the tools, the board and the camera.",
    "bench": "Time any method, backend or interface beside its peers.",
}
_INTERRUPTED = 130  # as shells report Ctrl-C


class _Commands(click.Group):
    def main(self, args: Sequence[str] | None = None, *more: Any, **others: Any) -> Any:
        # With arguments of its own, the caller is another program, which must not be forked.
        return super().main(args, *more, obj={"owns_process": args is None}, **others)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUMMARIES:
            return None
        # Modules are not garbage, yet searching them, now and at exit, is a fifth of a short job.
        atexit.register(gc.freeze)
        with not_collecting():
            return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may not be encodable
            sys.stdout.reconfigure(errors="backslashreplace")
        # After an error or Ctrl-C, Amaranth would list each core that was left half built.
        warnings.filterwarnings("ignore", ".* created but never used")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", EdedWarning)
                # A clip may be read several times, but its faults are told once.
                tell = cache(partial(click.echo, err=True))
                warnings.showwarning = lambda message, *_, **__: tell(one_line(message))
                return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted", err=True)
            ctx.exit(_INTERRUPTED)
        except MemoryError:
            click.echo("Out of memory; use fewer clips, fewer --jobs or a smaller model", err=True)
            ctx.exit(1)
        except BrokenPipeError:
            raise  # click ends quietly
        except (EdedError, OSError) as error:
            click.echo(error, err=True)
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eded", prog_name="eded")
def main() -> None:
    """Recognise actions from a few video clips, on a CPU or a small FPGA."""

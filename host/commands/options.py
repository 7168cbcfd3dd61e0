"""Options that several commands share."""

import logging
import math
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from eded.host.backends import BACKENDS, DEFAULT_BACKEND


class _Range(click.FloatRange):
    """A range that also refuses NaN, which passes every comparison with the limits."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


PATH = click.Path(path_type=Path, readable=False)  # the library words the faults
SECONDS = _Range(min=0)

model = click.argument("model_path", metavar="MODEL", type=PATH)
patience = click.option(
    "--patience",
    type=SECONDS,
    help="Give up on a source that is lost for this many seconds.  [default: never]",
)
min_score = click.option(
    "--min-score",
    type=_Range(0, 1),
    default=0.0,
    help="Leave out events that score less.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Threads.  [default: one a core]"
)
groups = click.option(
    "--groups",
    type=click.Choice(["prefix"]),
    help="Leave out one group at a time: the files whose names agree up to the first underscore.",
)
folds = click.option(
    "--folds",
    type=click.IntRange(min=2),
    help="The number of folds.  [default: 5 or fewer; with --groups, one a group]",
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)


def cluster(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --cluster, and run the command on it."""

    @click.option(
        "--cluster", "address", metavar="ADDRESS", help="A Dask scheduler for extraction and folds."
    )
    @wraps(command)
    def on_cluster(*arguments: Any, address: str | None, **others: Any) -> Any:
        if address is None:
            return command(*arguments, **others)
        from eded.host.runtime.cluster import cluster as joined

        logging.disable()  # Dask logs a traceback for each fault that the command puts in a line
        click.get_current_context().call_on_close(lambda: logging.disable(logging.NOTSET))
        with joined(address):
            return command(*arguments, **others)

    return on_cluster


def backend_among(names: Sequence[str], default: str) -> Callable[..., Any]:
    """Add --backend and --port. The command gets them as one `backend`, for `open_backend`."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        @click.option("--backend", type=click.Choice(names), default=default, show_default=True)
        @click.option("--port", help="The board's serial port (PORT or PORT@BAUD), or ftdi:// URL.")
        @wraps(command)
        def with_port(*arguments: Any, backend: str, port: str | None, **others: Any) -> Any:
            if port and backend != "board":
                raise click.UsageError("--port needs --backend board")
            return command(*arguments, backend=f"board:{port}" if port else backend, **others)

        return with_port

    return add


backend = backend_among(BACKENDS, DEFAULT_BACKEND)

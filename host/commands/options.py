"""Options that several commands share."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, get_args

import click

from eded.golden import config as c
from eded.golden.config import DEFAULT, Config
from eded.host.backends import BACKENDS, DEFAULT_BACKEND
from eded.host.methods import DEFAULT_METHOD, METHODS, Method, create, parameter_names
from eded.host.video.frames import parse_rate


class _Range(click.FloatRange):
    """A range that also refuses NaN, which passes every comparison with the limits."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


PATH = click.Path(path_type=Path, readable=False)  # the library words the faults
SECONDS = _Range(min=0)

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


def _setting(name: str, text: str, **how: Any) -> Callable[..., Any]:
    """An option for a field of Config, which judges the value."""

    def check(_: click.Context, __: click.Parameter, value: Any) -> Any:
        try:
            if value is not None:
                Config(**{name: value})
        except ValueError as error:
            raise click.BadParameter(str(error)) from error
        return value

    flag, default = "--" + name.replace("_", "-"), getattr(DEFAULT, name)
    if isinstance(default, bool):
        flag, default = f"{flag}/--no{flag[1:]}", "on" if default else "off"
    elif isinstance(default, int):
        how["type"] = int
    help_text = f"{text}  [default: {default}]"
    return click.option(flag, default=None, callback=check, help=help_text, **how)


def _of_method(method: str) -> list[Callable[..., Any]]:
    return import_module(f"eded.host.commands.tuning.{method}").OPTIONS


_TRAINING: list[Callable[..., Any]] = [
    click.option("--method", type=click.Choice(METHODS), default=DEFAULT_METHOD, show_default=True),
    seed,
    click.option("--board", help="Pick a model size that fits this board."),
    _setting("prototypes", "Patches to learn."),
    _setting("width", "Largest working width."),
    _setting("height", "Largest working height."),
    _setting("background", "How still edges go.", type=click.Choice(get_args(c.Background))),
    _setting("stabilise", "Remove the camera's shift."),
    _setting("states", "Phases of an action, which must come in order."),
    _setting("adapt", "Lower the thresholds in dim or flat pictures."),
    _setting("deflicker", "Remove flicker and rolling bands."),
    _setting("edge_threshold", "Least strength of an edge."),
    _setting("change_threshold", "Least change of a moving pixel."),
    _setting("min_patch_bits", "Least motion in a patch."),
    click.option(
        "--rate",
        type=parse_rate,
        metavar="RATE",
        help="The model's frames a second.  [default: that of the clips]",
    ),
    click.option(
        "--false-alarms-per-hour",
        type=float,
        metavar="N",
        help="How many events may come when nobody makes a gesture.  [default: 1]",
    ),
    click.option(
        "--mirror/--no-mirror",
        default=None,
        help="Train on mirrored clips too.  [default: where the clips show that it helps]",
    ),
    click.option(
        "--augment/--no-augment",
        default=None,
        help="Train on resized, retimed, turned and shaken copies too.  [default: on]",
    ),
    click.option("--words", type=int, help="The size of a codebook.  [default: by method]"),
    *(option for method in METHODS[1:] for option in _of_method(method)),
    backend,
    jobs,
    cluster,
]


def training(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that `estimator` takes."""
    for option in reversed(_TRAINING):
        command = option(command)
    return command


def estimator(method: str, board: str | None, classes: int, **settings: Any) -> Method:
    given = {name: value for name, value in settings.items() if value is not None}
    if given.get("backend") == DEFAULT_BACKEND:
        del given["backend"]  # every method runs there
    if board is not None:
        from eded.host.deployment.building import sized_for

        if method != DEFAULT_METHOD:
            raise click.UsageError(f"only --method {DEFAULT_METHOD} runs on a board")
        given = sized_for(board, classes, given)
    accepted = parameter_names(method)
    if method == "actoms":
        if "features" in given:
            raise click.UsageError("--method actoms has no --features")
        from eded.host.features.patches import PatchFeatures

        front = {field.name for field in fields(Config)}.intersection(given)
        front -= {"prototypes", "states"}
        given["features"] = PatchFeatures(Config(**{name: given.pop(name) for name in front}))
    if foreign := sorted(set(given) - accepted):
        raise click.UsageError(f"--method {method} has no --{foreign[0].replace('_', '-')}")
    made = create(method, verbose=True, **given)
    try:
        made.check_parameters()
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    for name, needed in made.idle_parameters().items():
        if name in given:
            raise click.UsageError(f"--{name} has no effect without {needed}")
    return made


def paths_in(settings: dict[str, Any]) -> list[Path]:
    """What the training options name, such as --actoms."""
    return [value for value in settings.values() if isinstance(value, Path)]

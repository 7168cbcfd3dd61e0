"""`eded bench`"""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from eded.errors import EdedError
from eded.host.backends import BACKENDS, DEFAULT_BACKEND
from eded.host.commands import options
from eded.host.commands.printing import say, say_json, say_table
from eded.host.dataset import expand
from eded.host.methods import METHODS
from eded.host.methods.default.recognizer import Recognizer
from eded.host.model import Model
from eded.host.runtime.batch import track
from eded.host.speed.flow import beside_flow
from eded.host.speed.inputs import GENERATED, given_input
from eded.host.speed.interfaces import INTERFACES
from eded.host.speed.survey import Case, Row, Survey, all_cases, cross_product
from eded.host.video import Clip
from eded.host.video.gestures import GESTURES, gesture_clip


def _several(name: str, choices: Iterable[str], text: str) -> Callable[..., Any]:
    kind = click.Choice(list(choices))
    return click.option(f"--{name}", f"{name}s", type=kind, multiple=True, help=text)


@click.command()
@click.argument("data", type=options.PATH, nargs=-1)
@click.option(
    "--model",
    "model_path",
    type=options.PATH,
    help="The model to time.  [default: one of the default size]",
)
@_several("input", GENERATED, "Generated video.  [default: DATA, or else clips]")
@_several("method", METHODS, "[default: the model's]")
@_several("backend", BACKENDS, f"[default: {DEFAULT_BACKEND}]")
@_several("interface", INTERFACES, "[default: python]")
@click.option(
    "--jobs", "-j", type=click.IntRange(min=1), multiple=True, help="Threads.  [default: 1]"
)
@click.option("--port", help="The board's port. It adds --backend board.")
@click.option("--all", "whole", is_flag=True, help="Every input, method, backend and interface.")
@options.as_json
def bench(
    data: tuple[Path, ...],
    model_path: Path | None,
    inputs: tuple[str, ...],
    methods: tuple[str, ...],
    backends: tuple[str, ...],
    interfaces: tuple[str, ...],
    jobs: tuple[int, ...],
    port: str | None,
    whole: bool,
    as_json: bool,
) -> None:
    """Time the recogniser beside OpenCV's optical flow, on one core with frames in memory.

    Each DATA is a clip or a folder to search for clips. With none, clips are generated.

    The options from --input on give another table, with a row for each mix of their values beside
    its peers. Each of the first five may be repeated.
    """
    if not (inputs or methods or backends or interfaces or jobs or port or whole):
        _beside_flow(data, model_path, as_json)
        return
    if whole and (inputs or interfaces):
        raise click.UsageError("--all takes every input and interface; drop one or the other")
    chosen = backends or ([name for name in BACKENDS if name != "board"] if whole else [])
    named = [name for name in chosen if not (port and name == "board")]
    named += [f"board:{port}"] if port else []
    sets = list(map(given_input, data))
    names = [each.name for each in sets]
    with tempfile.TemporaryDirectory(prefix="eded-bench-") as folder:
        survey = Survey(Path(folder), sets, model_path)
        if whole:
            cases = all_cases(names, methods or survey.methods, named, jobs or [1])
        else:
            cases = cross_product(
                [*inputs, *names] or ["clips"],
                methods or survey.methods[:1],
                named or [DEFAULT_BACKEND],
                interfaces or ["python"],
                jobs or [1],
            )
        if not cases:
            raise click.UsageError("training, and every method but eded, need --backend cpu")
        rows = track(survey.rows(cases), "Timing", len(cases), show=True)
        _report(rows, as_json, excused=whole)


def _report(rows: Iterable[tuple[Case, Row | EdedError]], as_json: bool, excused: bool) -> None:
    """Unless they are `excused`, cases that cannot run make the exit status 1."""
    table: list[list[object]] = []
    faults, measured = set(), False
    for case, row in rows:
        if isinstance(row, EdedError):
            fault = EdedError(*(f"{case.method} on {case.backend}: {line}" for line in row.args))
            if fault.args not in faults:
                say(fault, error=True)
            faults.add(fault.args)
            continue
        measured, speed = True, row.frames / row.eded.seconds
        ratios = {name: row.eded.seconds / time.seconds for name, time in row.peers.items()}
        if as_json:
            peers = {name: t._asdict() | {"times": ratios[name]} for name, t in row.peers.items()}
            figures = {"frames": row.frames, "frames_per_second": speed, **row.eded._asdict()}
            say_json(**case._asdict(), **figures, peers=peers)
        else:
            beside = ", ".join(f"{ratio:.3g}× {name}" for name, ratio in ratios.items())
            table.append([*case, f"{row.eded.seconds:.3g}", _shown(speed), beside])
    if table:
        say_table([[*Case._fields, "seconds", "frames a second", "time"], *table])
    if not measured or (faults and not excused):
        raise click.exceptions.Exit(1)


def _beside_flow(data: tuple[Path, ...], model_path: Path | None, as_json: bool) -> None:
    sets: dict[str, list[Clip]] = {str(path): [*expand([path])] for path in data}
    # What a model has learned has no effect on its speed.
    model = Model.load(model_path) if model_path else Recognizer().fit(_gestures(), GESTURES).model_
    for name, clips in (sets or {"generated": _gestures()}).items():
        speeds = beside_flow(model, clips)
        if as_json:
            say_json(data=name, **speeds)
            continue
        say(f"{name}: {speeds['clips']} clips, {speeds['frames']} frames")
        heading = ["frames a second", "eded", "DIS ultrafast", "Farneback", "× DIS", "× Farneback"]
        rows = [
            [f"{size} size", *map(_shown, speeds[size].values())] for size in ("source", "working")
        ]
        say_table([heading, *rows])


def _gestures() -> list[Clip]:
    return [gesture_clip(name, seed=0, frames=64, size=(180, 144)) for name in GESTURES]


def _shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.1f}"

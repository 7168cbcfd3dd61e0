"""The flags of the commands that train, which derive from each method's `Options`."""

import os
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from eded.host.backends import DEFAULT_BACKEND
from eded.host.commands import options
from eded.host.methods import DEFAULT_METHOD, METHODS, create, options_class
from eded.host.methods.base import ClipClassifier
from eded.host.methods.options import Option
from eded.host.video.frames import parse_rate


def names(text: str) -> tuple[str, ...]:
    """A list as people type it: with commas, plus signs or spaces, in any letter case."""
    return tuple(text.lower().replace(",", " ").replace("+", " ").split())


def training_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add what `estimator` takes. A method's flag that is not given is None."""
    declared: dict[str, dict[str, Option]] = defaultdict(dict)
    for method in METHODS:
        for option in filter(lambda option: option.flag, options_class(method).declared()):
            declared[option.name][method] = option
    every: list[Callable[..., Any]] = [
        click.option(
            "--method", type=click.Choice(METHODS), default=DEFAULT_METHOD, show_default=True
        ),
        options.seed,
        click.option("--board", help="Pick a model size that fits this board."),
        *map(_flag, declared.values()),
        *(options.backend, options.jobs, options.cluster),
    ]
    for add in reversed(every):
        command = add(command)
    return command


def estimator(method: str, board: str | None, classes: int, **settings: Any) -> ClipClassifier:
    given = {name: value for name, value in settings.items() if value is not None}
    if given.get("backend") == DEFAULT_BACKEND:
        del given["backend"]  # every method runs there
    if board is not None and method != DEFAULT_METHOD:
        raise click.UsageError(f"only --method {DEFAULT_METHOD} runs on a board")
    declared = {option.name: option for option in options_class(method).declared()}
    try:
        if board is not None:
            from eded.host.deployment.building import sized_for

            given = sized_for(board, classes, given)
        given = options_class(method).from_flags(given)
        if foreign := sorted(given.keys() - declared):
            raise click.UsageError(f"--method {method} has no {_spelled(foreign[0])}")
        made = create(method, verbose=True, **given)
        made.check_parameters()
    except ValueError as error:
        if (blamed := str(error).split()[0]) in settings:
            raise click.BadParameter(str(error), param_hint=[_spelled(blamed)]) from error
        raise click.UsageError(str(error)) from error
    for name in given:
        if (needs := declared[name].needs) and getattr(made, needs[0]) != needs[1]:
            raise click.UsageError(f"--{name} has no effect without --{' '.join(needs)}")
    return made


def paths_in(settings: dict[str, Any]) -> list[Path]:
    """What the flags name, such as --actoms."""
    return [value for value in settings.values() if isinstance(value, Path)]


def _flag(by_method: dict[str, Option]) -> Callable[..., Any]:
    """One flag for all the methods that have an option of its name."""
    option, users = next(iter(by_method.values())), defaultdict(list)
    for method, each in by_method.items():
        users[each.help + _shown(each)].append(method)
    text = " ".join(
        told if len(methods) > len(METHODS) / 2 else f"For {', '.join(methods)}: {told}"
        for told, methods in users.items()
    )
    flag = _spelled(option.name)
    if option.kind is bool:
        return click.option(f"{flag}/--no{flag[1:]}", default=None, help=text)
    if option.is_list:
        return click.option(flag, type=names, metavar="LIST", help=text)
    if option.kind is Fraction:
        return click.option(flag, type=parse_rate, metavar="RATE", help=text)
    kind = options.PATH if option.kind is os.PathLike else option.kind
    kind = click.Choice(option.choices) if option.choices else kind
    return click.option(flag, type=kind, help=text)


def _shown(option: Option) -> str:
    default = option.shown or (",".join(option.default) if option.is_list else option.default)
    if isinstance(default, bool):
        default = "on" if default else "off"
    return "" if default is None else f"  [default: {default}]"


def _spelled(name: str) -> str:
    return "--" + name.replace("_", "-")

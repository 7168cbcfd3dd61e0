"""`eded compare`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from eded.errors import EdedError
from eded.host.commands import options
from eded.host.commands.printing import say, say_json, say_table
from eded.host.commands.training import names
from eded.host.dataset import scan
from eded.host.evaluation import splits_of
from eded.host.evaluation.comparison import measure
from eded.host.methods import METHODS, create, estimator_class
from eded.host.video.images import is_image

_HEADING = ["method", "accuracy", "training, s", "frames a second", "model, kB"]


@click.command()
@click.argument("data", type=options.PATH)
@click.option("--methods", type=names, metavar="LIST", help="Those to try.  [default: all]")
@options.groups
@options.folds
@options.seed
@options.jobs
@options.cluster
@options.as_json
def compare(
    data: Path, methods: tuple[str, ...] | None, jobs: int | None, as_json: bool, **split: Any
) -> None:
    """Cross-validate and time each method on DATA, a folder with a folder of clips for each class.

    A method that cannot run is reported and the rest go on.
    """
    if unknown := [name for name in methods or () if name not in METHODS]:
        raise click.BadParameter(
            f"{unknown[0]} is not one of {', '.join(METHODS)}.", param_hint="--methods"
        )
    chosen = list(dict.fromkeys(methods or METHODS))
    for_video = [name for name in chosen if not estimator_class(name).takes_stills]
    clips = scan(data, stills=for_video != chosen)
    still = next(filter(is_image, clips.clips), None)
    if skipped := for_video if still else []:
        say(
            f"{still}: a still, so leaving out {', '.join(skipped)}; remove the stills to try them",
            error=True,
        )
    split["by_group"] = bool(split.pop("groups"))
    splits_of(clips, **split)  # a fault of every method
    rows, faults = [], set()
    for name in (name for name in chosen if name not in skipped):
        say(f"Trying {name}...", error=True)
        try:
            method = create(name, seed=split["seed"], jobs=jobs, verbose=True)
            found = measure(method, clips, **split)
        except EdedError as error:
            if str(error) in faults:  # the clips are at fault, not the method
                break
            faults.add(str(error))
            say(error, error=True)
            continue
        if as_json:
            say_json(method=name, **asdict(found))
        timings = f"{found.training_seconds:.1f}", f"{found.frames_per_second:,.0f}"
        rows.append([name, f"{found.accuracy:.1%}", *timings, f"{found.model_bytes / 1000:,.0f}"])
    if rows and not as_json:
        say_table([_HEADING, *rows])
    if not rows or (methods and len(rows) < len(chosen)):
        raise click.exceptions.Exit(1)

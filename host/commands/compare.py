"""`eded compare`"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from eded.errors import EdedError
from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.commands.training import names
from eded.host.dataset import scan
from eded.host.evaluation import splits_of
from eded.host.evaluation.comparison import Figures, comparing
from eded.host.methods import METHODS, create, estimator_class
from eded.host.video.images import is_image

_HEADING = ["method", "accuracy", "training, s", "frames a second", "model, kB"]
_WIDTHS = [len(title) for title in _HEADING[1:]]  # fixed, since rows are printed one by one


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

    Each result is shown as it comes. A method that cannot run is reported and the rest go on.
    """
    if unknown := [name for name in methods or () if name not in METHODS]:
        raise click.BadParameter(
            f"{unknown[0]} is not one of {', '.join(METHODS)}.", param_hint="--methods"
        )
    every = sorted(METHODS, key=lambda name: name == "interaction")  # its detector takes longest
    chosen = list(dict.fromkeys(methods or every))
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
    done, faults = 0, set()
    width = max(map(len, [_HEADING[0], *chosen]))
    with comparing(clips, **split) as measure:
        for name in (name for name in chosen if name not in skipped):
            try:
                found = measure(create(name, seed=split["seed"], jobs=jobs, verbose=True))
            except EdedError as error:
                if str(error) in faults:  # the clips are at fault, not the method
                    break
                faults.add(str(error))
                say(f"Leaving out {name}:", error=True)
                say(error, error=True)
                continue
            if as_json:
                say_json(method=name, **asdict(found))
            else:
                for first, *rest in [_HEADING] * (not done) + [_row(name, found)]:
                    say("  ".join([first.ljust(width), *map(str.rjust, rest, _WIDTHS)]))
            done += 1
    if not done or (methods and done < len(chosen)):
        raise click.exceptions.Exit(1)


def _row(name: str, found: Figures) -> list[str]:
    timings = f"{found.training_seconds:.1f}", f"{found.frames_per_second:,.0f}"
    return [name, f"{found.accuracy:.1%}", *timings, f"{found.model_bytes / 1000:,.0f}"]

"""`eded predict`"""

import sys
from contextlib import closing
from pathlib import Path

import click

from eded.errors import EdedError
from eded.host.backends import DEFAULT_BACKEND
from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.dataset import expand
from eded.host.dataset.labels import is_none
from eded.host.methods import load_trained
from eded.host.methods.default.runner import Runner

_MANY = 24  # clips; threads do for fewer


@click.command()
@options.model
@click.argument("videos", metavar="VIDEO...", type=options.PATH, nargs=-1, required=True)
@options.backend
@options.jobs
@options.as_json
def predict(
    model_path: Path, videos: tuple[Path, ...], backend: str, jobs: int | None, as_json: bool
) -> None:
    """Label each VIDEO: a file, a folder of numbered images, or a folder to search for clips.

    A clip that cannot be read is reported and the rest go on; the exit status is then 1.
    """
    model = load_trained(model_path, backend=backend, jobs=jobs, verbose=True)
    clips: list[Path] = []
    failed = False
    for video in videos:
        try:
            clips += expand([video], stills=model.from_stills)
        except EdedError as error:
            say(error, error=True)
            failed = True
    may_fork = sys.platform == "linux" and click.get_current_context().obj["owns_process"]
    is_worth_it = len(clips) >= _MANY and backend == DEFAULT_BACKEND
    if may_fork and is_worth_it and isinstance(model, Runner):
        from eded.host.runtime.processes import in_processes  # slow to import

        model.spread = in_processes
    with closing(model.label_each(clips)) as outcomes:
        for clip, outcome in zip(clips, outcomes, strict=True):
            if isinstance(outcome, EdedError):
                say(outcome, error=True)
                failed = True
            elif as_json:
                label = None if is_none(outcome.label) else outcome.label
                say_json(video=str(clip), label=label, scores=outcome.scores)
            else:
                nothing = "no known action" if outcome.unknown else "no motion"
                say(f"{clip}: {nothing if outcome.label is None else outcome.label}")
    if failed:
        raise click.exceptions.Exit(1)

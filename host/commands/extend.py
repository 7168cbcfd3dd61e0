"""`eded extend`"""

from pathlib import Path

import click

from eded.errors import EdedError
from eded.host.archive import read_archive
from eded.host.commands import options
from eded.host.commands.printing import say, say_json
from eded.host.dataset.outputs import Kind, check_outputs
from eded.host.dataset.segments import files_in, read_data
from eded.host.features.cache import stamps
from eded.host.methods import from_archive


@click.command()
@options.model
@click.argument("data", type=options.PATH)
@click.option(
    "--output", "-o", type=options.PATH, required=True, help="The file to write. It may be MODEL."
)
@options.jobs
@options.as_json
def extend(model_path: Path, data: Path, output: Path, jobs: int | None, as_json: bool) -> None:
    """Add DATA to a model of --method sparse, without the clips that it was trained on.

    DATA is a folder with one or more class folders, new or known, or a CSV of segments. The other
    classes' dictionaries stay as they are.
    """
    archive = read_archive(model_path)
    as_read = stamps(model_path)
    if archive.method != "sparse":
        raise EdedError(
            f"{model_path}: a model of the method {archive.method[:40]} cannot be extended; "
            "train again on all the clips, with --method sparse if more will follow"
        )
    model = from_archive(archive, model_path, jobs=jobs, verbose=True)
    known = {label: each.clips for label, each in model.dictionaries_.items()}
    if not all(isinstance(label, str) for label in known):
        raise EdedError(f"{model_path}: its classes are numbers, not names; use partial_fit")
    training = read_data(data)
    check_outputs([(output, Kind.MODEL)], files_in(training))  # MODEL may be updated in place
    model.partial_fit(*training.training_clips())
    in_place = output.resolve() == model_path.resolve()
    # Writing over a model that another command has updated meanwhile would lose that work.
    if in_place and stamps(model_path) != as_read:
        raise EdedError(f"{model_path}: changed while in use, so it was left alone; try again")
    model.save(output)

    gains = {label: each.clips - known.get(label, 0) for label, each in model.dictionaries_.items()}
    added = {label: count for label, count in gains.items() if count}
    new, handed = [label for label in added if label not in known], model.handed_.tolist()
    if as_json:
        say_json(model=str(output), added=added, new=new, classes=list(gains), handed=handed)
        return
    for label, count in added.items():
        say(f"{label}: {count} clip{'s' * (count > 1)} added{' as a new class' * (label in new)}")
    say(f"{output}: {len(gains)} classes: {', '.join(gains)}")

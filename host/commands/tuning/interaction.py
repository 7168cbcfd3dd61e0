"""Options for `--method interaction`."""

import click

from eded.host.commands.tuning import names

OPTIONS = [
    click.option(
        "--cues",
        type=names,
        metavar="LIST",
        help="For interaction: some of scene, pose, object, relation, interaction and track.  "
        "[default: all]",
    ),
    click.option(
        "--candidates",
        type=click.Choice(["tubes", "windows", "both"]),
        help="For interaction: where a training video's object is chosen.  [default: tubes]",
    ),
    click.option(
        "--key-rate", type=float, help="For interaction: person detections a second.  [default: 3]"
    ),
]

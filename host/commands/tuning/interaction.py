"""Options for `--method interaction`."""

import click

OPTIONS = [
    click.option(
        "--cues",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="A,B",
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

"""Options for `--method trajectories`."""

import click

from eded.host.commands.tuning import names

OPTIONS = [
    click.option(
        "--descriptors",
        type=names,
        metavar="LIST",
        help="For trajectories: some of shape,hog,hof,mbh.  [default: all]",
    ),
    click.option(
        "--encoding",
        type=click.Choice(["fisher", "bag"]),
        help="For trajectories: Fisher vectors, or a bag of features.  [default: fisher]",
    ),
    click.option(
        "--flow",
        type=click.Choice(["dis", "farneback", "eded"]),
        help="For trajectories: eded's comes from --backend.  [default: dis]",
    ),
    click.option(
        "--tracker",
        type=click.Choice(["dense", "klt", "sift"]),
        help="For trajectories: or one of the baselines.  [default: dense]",
    ),
]

"""Options for `--method fusion`."""

import click

from eded.host.commands.tuning import names

OPTIONS = [
    click.option(
        "--methods",
        type=names,
        metavar="LIST",
        help="For fusion: those to join.  [default: trajectories,sparse]",
    )
]

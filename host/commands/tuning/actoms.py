"""Options for `--method actoms`."""

from pathlib import Path

import click

OPTIONS = [
    click.option(
        "--actoms",
        type=click.Path(path_type=Path, readable=False),
        metavar="FILE",
        help="For actoms: a CSV of their times.  [default: estimated from the clips]",
    ),
    click.option(
        "--layout",
        type=click.Choice(["actoms", "bag", "thirds"]),
        help="For actoms: or a plain or three-part bag of features.  [default: actoms]",
    ),
    click.option("--actom-count", type=int, help="For actoms: those in an action.  [default: 3]"),
    click.option("--overlap", type=float, help="For actoms: of neighbours.  [default: 0.75]"),
    click.option("--peakyness", type=float, help="For actoms: of their weights.  [default: 0.75]"),
]

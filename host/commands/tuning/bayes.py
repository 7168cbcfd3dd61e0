"""Options for `--method bayes`."""

from pathlib import Path

import click

OPTIONS = [
    click.option(
        "--unlabelled",
        type=click.Path(path_type=Path, readable=False),
        metavar="FOLDER",
        help="For bayes: clips without labels, to learn from too.",
    ),
    click.option(
        "--action-share",
        type=float,
        help="For bayes: the expected share of a clip's points on its action.  [default: 0.5]",
    ),
    click.option("--kernels", type=int, help="For bayes: candidates a class.  [default: 192]"),
    click.option("--sweeps", type=int, help="For bayes: of the Gibbs sampler.  [default: 800]"),
]

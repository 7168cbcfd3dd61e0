"""Options for `--method forest`."""

import click

from eded.host.commands.tuning import names

OPTIONS = [
    click.option(
        "--decision",
        type=click.Choice(["votes", "svm"]),
        help="For forest: the neighbours' votes, or an SVM on a bag of words.  [default: votes]",
    ),
    click.option(
        "--vocabulary", type=int, help="For forest: the most features to keep.  [default: 100000]"
    ),
    click.option("--trees", type=int, help="For forest: kd-trees to search.  [default: 4]"),
    click.option(
        "--detectors",
        type=names,
        metavar="LIST",
        help="For forest: those of regions.  [default: harris,hessian,mser,edges]",
    ),
]

"""Options for `--method sparse`."""

import click

OPTIONS = [
    click.option(
        "--features",
        type=click.Choice(["bank", "eded", "trajectories"]),
        help="For sparse: what describes a clip.  [default: bank]",
    ),
    click.option("--templates", type=int, help="For sparse: those in the bank.  [default: 256]"),
    click.option("--atoms", type=int, help="For sparse: the most a class.  [default: 16]"),
    click.option("--sparsity", type=float, help="For sparse: of the codes.  [default: 0.015]"),
    click.option(
        "--rule",
        type=click.Choice(["error", "share"]),
        help="For sparse: least error wins, or most share of the code.  [default: error]",
    ),
]

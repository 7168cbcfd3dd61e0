"""Options for `--method trajectories`."""

OPTIONS: list = []

"""Options for `--method interaction`."""

OPTIONS: list = []

"""Options for `--method fusion`."""

OPTIONS: list = []

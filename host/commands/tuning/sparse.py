"""Options for `--method sparse`."""

OPTIONS: list = []

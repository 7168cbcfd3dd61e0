"""Options for `--method forest`."""

OPTIONS: list = []

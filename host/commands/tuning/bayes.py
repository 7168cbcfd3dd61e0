"""Options for `--method bayes`."""

OPTIONS: list = []

"""Training for the default method. docs/training.md gives the recipe."""

SENSITIVITY = ("edge_threshold", "change_threshold", "min_patch_bits")  # training may halve these

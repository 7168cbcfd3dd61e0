"""Training for the default method. docs/training.md gives the recipe."""

"""What methods learn with: the training set, folds, mirroring, SVMs and stacking."""

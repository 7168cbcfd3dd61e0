"""Dense trajectories, with descriptors of their shape, looks and motion."""

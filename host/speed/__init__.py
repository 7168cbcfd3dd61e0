"""What `eded bench` measures. Every figure has a peer or a floor from the same run."""

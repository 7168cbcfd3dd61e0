"""Each method's own options. One that is not given is None, which keeps the default."""

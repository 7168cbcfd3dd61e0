"""The packet link between a host and the recogniser. `protocol` gives the format."""

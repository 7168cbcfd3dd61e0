"""Each method's own options. One that is not given is None, which keeps the default."""


def names(text: str) -> tuple[str, ...]:
    """A list as people type it: with commas, plus signs or spaces, in any letter case."""
    return tuple(text.lower().replace(",", " ").replace("+", " ").split())

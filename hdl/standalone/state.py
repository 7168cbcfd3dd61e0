"""What a build with a camera says of itself."""

from enum import IntEnum

ENQUIRY = 0x05  # ASCII's own, which is Ctrl-E. No line holds it, so an echo cannot ask.


class State(IntEnum):
    """The LEDs blink these numbers."""

    STARTING = 0
    RUNNING = 1
    NO_CAMERA = 2
    WRONG_BYTE_ORDER = 3
    NO_PICTURE = 4
    BAD_MODEL = 5


def words(state: State) -> str:
    return state.name.lower().replace("_", " ")


def answer(state: State) -> bytes:
    """The line that follows an `ENQUIRY`."""
    return f"# {words(state)}\r\n".encode()

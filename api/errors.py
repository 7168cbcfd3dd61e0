"""The error that users see."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def one_line(text: object) -> str:
    """With escapes for the characters in a name that would break a line or steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


class EdedError(Exception):
    """Faults that the user can fix. Each argument is one line, naming the file and the cause."""

    def __str__(self) -> str:
        return "\n".join(map(one_line, self.args))


class EdedWarning(UserWarning):
    """Something that the user should know, though the work goes on. One line, like an error."""

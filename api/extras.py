"""Optional packages."""

import shlex
from importlib import metadata

from eded.errors import EdedError


def missing_extra(package: str | None, extra: str) -> EdedError:
    """The command names the extra's own packages, so it works however eded was installed."""
    requirements = (line.partition(";") for line in metadata.requires("eded") or [])
    wanted = [name.strip() for name, _, marker in requirements if f'"{extra}"' in marker]
    return EdedError(
        f"{package}: not installed, as it belongs to eded's extra [{extra}]; "
        f"run `pip install {shlex.join(wanted)}`"
    )

"""A real board, as a backend."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from eded.errors import EdedError
from eded.extras import missing_extra
from eded.host.backends.device import Driver
from eded.host.model import Model


@contextmanager
def connect(model: Model, address: str = "") -> Iterator[Driver]:
    """`address` is a serial port, with @BAUD if it is not the default, or an ftdi:// URL."""
    try:
        from eded.boards import ports
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, "fpga") from error
    # Guessing would mean writing to a port that may belong to something else.
    if not (address := address or os.environ.get("EDED_PORT", "")):
        raise EdedError(f"board: name its port with --port or EDED_PORT; {ports.present()}")
    with closing(ports.open_port(address)) as transport:
        yield Driver(transport, model.config, model.parameters)

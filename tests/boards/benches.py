"""A small clip and model, and the boards that run them."""

import time
from contextlib import closing, contextmanager
from functools import cache

from eded import golden
from eded.host.deployment.building import plan
from eded.sim.pins.links import UartBench
from eded.sim.pins.terminal import Terminal
from tests import scenes
from tests.sim.builds import model_for, plain

CLIP = scenes.moving(7, 32, 32, seed=1)
MODEL = model_for(CLIP, prototypes=5, stabilise=False)
WANTED = plain(golden.recognise(CLIP, MODEL.config, MODEL.parameters))
assert WANTED[-1] is not None


@cache
def _uart_build(board, motion_field):
    design = plan(MODEL, board, motion_field=motion_field)
    return UartBench.compile(design.top()), design.clock_mhz * 1e6 / design.uart_baud


def uart_board(board="icebreaker", baud_error=0, start_clocks=5000, motion_field=False):
    """The top level that `eded build` makes. The iCEBreaker has the fewest clocks a bit."""
    library, clocks_per_bit = _uart_build(board, motion_field)
    bench = UartBench(library, clocks_per_bit / (1 + baud_error))
    bench.run(start_clocks)
    return bench


class _Replay:
    """Stands in for a bench. It repeats `data`, and gives each answer to its question."""

    def __init__(self, data, answers):
        self.data, self.answers, self.place, self.owed = data, answers, 0, b""

    def put(self, asked):
        self.owed += b"".join(answer for key, answer in self.answers.items() if key in asked)

    def run(self, _):
        time.sleep(0.002)

    def get(self):
        start = self.place if self.place < len(self.data) else 0
        self.place, owed, self.owed = start + 1024, self.owed, b""
        return owed + self.data[start : self.place]


@contextmanager
def replaying(data=b"", answers=None):
    """Yield the name of a port."""
    with closing(Terminal(_Replay(data, answers or {}))) as terminal:
        yield terminal.port

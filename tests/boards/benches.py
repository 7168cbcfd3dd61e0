"""A small clip and model, and the boards that run them."""

from functools import cache

from eded import golden
from eded.host.deployment.building import plan
from eded.sim.pins.links import UartBench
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

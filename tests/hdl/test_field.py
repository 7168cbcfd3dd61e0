import numpy as np
from amaranth import Module
from amaranth.lib import wiring

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.field import FieldOutlet
from eded.hdl.settings import pack_settings
from eded.hdl.streams import Item
from tests.hdl.harness import TRAFFIC, Case, beats, check, small


class Outlet(Core):
    """The bench watches `o`, so this puts `out` there."""

    def __init__(self):
        super().__init__(small(motion_field=True), streams.CODES, streams.RESULTS)

    def elaborate(self, platform):
        m = Module()
        m.submodules.outlet = outlet = FieldOutlet(self.hardware)
        self.share_settings(m, outlet)
        wiring.connect(m, wiring.flipped(self.i), outlet.i)
        wiring.connect(m, outlet.out, wiring.flipped(self.o))
        return m


def test_each_row_of_codes_becomes_a_result(tmp_path):
    core, width, height = Outlet(), 40, 32
    shape = 2, c.cells(height), c.cells(width)
    codes = np.random.default_rng(0).integers(0, 1 << c.CODE_BITS, shape)
    items = np.full(shape, Item.MATCH.value)
    items[..., -1] = Item.LABEL.value
    sent, wanted = beats(core.i, code=codes), beats(core.o, value=codes, item=items)
    settings = {"settings": pack_settings(c.Config(), 3, width, height, motion_field=True)}
    check(core, [Case(sent * 2, wanted * 2, settings)] * len(TRAFFIC), tmp_path)

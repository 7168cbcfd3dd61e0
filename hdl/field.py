"""Brings the motion field out of the pipeline, for methods on the host."""

from amaranth import Module, Mux
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import taken


class FieldOutlet(Core):
    """Passes cell codes from `i` to `o`, and results from `results` to `out`.

    With the setting `motion_field`, each row of codes goes to `out` as a result instead, and the
    later stages see nothing.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i, o: Cell codes.
    results: In, from the classifier.
    out: Results for the host.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        ports = {"results": In(streams.RESULTS), "out": Out(streams.RESULTS)}
        super().__init__(hardware, streams.CODES, streams.CODES, **ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        column = self.cell_raster(m).x
        with m.If(self.settings.motion_field):
            m.d.comb += [
                self.out.valid.eq(self.i.valid & ~self.i.p.end),
                self.out.p.value.eq(self.i.p.code),
                self.out.p.item.eq(Mux(column.is_last, streams.Item.LABEL, streams.Item.MATCH)),
                self.i.ready.eq(self.out.ready | self.i.p.end),
            ]
            with m.If(taken(self.out)):
                column.step()
        with m.Else():
            wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
            wiring.connect(m, wiring.flipped(self.results), wiring.flipped(self.out))
        return m

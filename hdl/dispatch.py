"""Lets still cells pass the motion search while it works on the busy ones."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.bands import cell_beats
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Queue, taken

BLOCK_CELLS = 3  # along a side of the block that votes
_JOBS, _CELLS = 32, 1024  # that may wait for the search; these hide the still parts of a frame


def job_beats(hardware: Hardware) -> stream.Signature:
    """A busy cell. `shared` counts the columns of its block that the job before has too."""
    return streams.of(
        orientations=c.ORIENTATIONS,
        x=range(c.cells(hardware.widest)),
        y=range(c.cells(hardware.tallest)),
        band=range(2 * hardware.grade.bands),
        shared=range(BLOCK_CELLS),
    )


class Dispatcher(Core):
    """Sends busy cells to the search, and puts its codes back among the still cells' zeros.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Two cells a beat, from `Bands`. The first of a row is padding.
    o: Cell codes, in raster order.
    jobs, codes: Out to `BlockSearch`, and in from it.
    band: Out. The first band that still has a code to come.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(
            hardware,
            cell_beats(hardware),
            streams.CODES,
            jobs=Out(job_beats(hardware)),
            codes=In(streams.CODES),
            band=Out(range(2 * hardware.grade.bands)),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.jobs = jobs = Queue(job_beats(self.hardware), _JOBS)
        m.submodules.codes = codes = Queue(streams.CODES, _JOBS)
        m.submodules.order = order = Queue(streams.of(busy=1, end=1), _CELLS)
        wiring.connect(m, jobs.o, wiring.flipped(self.jobs))
        wiring.connect(m, wiring.flipped(self.codes), codes.i)
        self._split(m, jobs.i, order.i)

        cell, column = order.o.p, self.cell_raster(m).x
        with m.If(~self.o.valid | self.o.ready):
            m.d.comb += [
                order.o.ready.eq(~cell.busy | codes.o.valid),
                codes.o.ready.eq(order.o.valid & cell.busy),
            ]
            m.d.sync += [
                self.o.valid.eq(taken(order.o)),
                self.o.p.code.eq(Mux(cell.busy, codes.o.p.code, 0)),
                self.o.p.end.eq(cell.end),
            ]
        with m.If(taken(self.o) & ~self.o.p.end):
            column.step()
            m.d.sync += self.band.eq(self.band + column.is_last)
        return m

    def _split(self, m: Module, jobs: stream.Interface, order: stream.Interface) -> None:
        """A cell a clock: each goes to `order`, and a busy one to `jobs` as well."""
        at, pair = self.cell_raster(m), self.i.p
        band, shared = Signal.like(self.band), Signal.like(jobs.p.shared)
        half = ~at.x.value[0]
        busy = pair.busy.bit_select(half, 1) & ~pair.end
        room = jobs.ready & order.ready
        m.d.comb += [
            self.i.ready.eq(room & (half | pair.end)),
            order.valid.eq(self.i.valid & room),
            order.p.busy.eq(busy),
            order.p.end.eq(pair.end),
            jobs.valid.eq(order.valid & busy),
            jobs.p.orientations.eq(pair.orientations.word_select(half, c.ORIENTATIONS)),
            jobs.p.x.eq(at.x.value),
            jobs.p.y.eq(at.y.value),
            jobs.p.band.eq(band),
            jobs.p.shared.eq(shared),
        ]
        with m.If(order.valid & ~pair.end):
            at.step()
            m.d.sync += band.eq(band + at.x.is_last)
            with m.If(at.x.is_last):
                m.d.sync += shared.eq(0)
            with m.Elif(busy):
                m.d.sync += shared.eq(BLOCK_CELLS - 1)
            with m.Elif(shared != 0):
                m.d.sync += shared.eq(shared - 1)

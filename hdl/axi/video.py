"""AXI4-Stream video to the pipeline's pixels."""

from amaranth import Module, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.axi.registers import FAULTS, REGISTERS
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, Raster, taken


def beats(lanes: int) -> stream.Signature:
    return streams.of(tdata=lanes * c.PIXEL_BITS, tlast=1, tuser=1)


class Gate(Core):
    """Passes on beats whose TUSER and TLAST are in place, and ends clips between frames.

    At anything else it blocks and shows the `fault`, until it is reset. The end of a clip is
    given as a count of frames, so it cannot overtake pixels that are still on their way.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    scaling: If there is one, frames have its sensor's size and a beat has one pixel.

    Ports
    -----
    i: Pixels with TUSER and TLAST.
    o: Pixels, `lanes` a beat in raster order.
    seek, skipped: In, to drop the beats before the first TUSER. Out, for each of them.
    length, end: In. A clip's frames, and a request to end it.
    frames, fault: Out. The frames so far, and what was out of place.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware, scaling: Scaling | None = None) -> None:
        self.scaling, lanes = scaling, 1 if scaling else hardware.lanes
        super().__init__(
            hardware,
            beats(lanes),
            streams.pixels(lanes),
            seek=In(1),
            skipped=Out(1),
            length=In(32),
            end=In(1),
            frames=Out(32),
            fault=Out(REGISTERS["events"].layout),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if s := self.scaling:
            at = Raster(m, Counter(m, s.sensor_width - 1), Counter(m, s.sensor_height - 1))
        else:
            at = self.pixel_raster(m)
        beat = self.i.p
        between = at.x.is_first & at.y.is_first
        clips, end_asked, seen_start = ~self.settings.stream, Signal(), Signal()
        counted = clips & self.length.any()
        # The comparisons with `length` are a clock old, so rest for a clock when `frames` changes.
        resting, reached, passed = Signal(), Signal(), Signal()
        m.d.sync += [
            resting.eq(0),
            reached.eq(counted & (self.frames == self.length)),
            passed.eq(counted & (self.frames > self.length)),
        ]
        misplaced = Signal.like(self.fault)
        m.d.comb += [
            misplaced.early_tlast.eq(beat.tlast & ~at.x.is_last),
            misplaced.late_tlast.eq(~beat.tlast & at.x.is_last),
            misplaced.early_tuser.eq(beat.tuser & ~between),
            misplaced.missing_tuser.eq(~beat.tuser & between),
            self.o.p.pixels.eq(beat.tdata),
        ]

        with m.If(resting | self.fault.as_value().any()):
            pass
        with m.Elif(passed):
            m.d.sync += self.fault.late_length.eq(1)
        with m.Elif(between & (reached | end_asked)):
            m.d.comb += [self.o.valid.eq(1), self.o.p.end.eq(1)]
            with m.If(self.o.ready):
                m.d.sync += [self.frames.eq(0), end_asked.eq(0), resting.eq(1)]
        with m.Elif(self.seek & ~seen_start & ~beat.tuser):
            m.d.comb += [self.i.ready.eq(1), self.skipped.eq(self.i.valid)]
        with m.Elif(self.i.valid & misplaced.as_value().any()):
            m.d.sync += [self.fault[name].eq(misplaced[name]) for name in FAULTS]
        with m.Else():
            m.d.comb += [self.o.valid.eq(self.i.valid), self.i.ready.eq(self.o.ready)]
            with m.If(taken(self.o)):
                at.step()
                m.d.sync += seen_start.eq(1)
                with m.If(at.is_last):
                    m.d.sync += [self.frames.eq(self.frames + 1), resting.eq(1)]
        with m.If(self.end & clips):
            m.d.sync += end_asked.eq(1)
        return m

"""Thresholds that follow the picture."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import PipelineRegisters, taken
from eded.hdl.settings import SETTINGS


class Contrast(Core):
    """Measures each frame's contrast, and scales both thresholds by it for the next frame.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i, o: Pixel pairs, which pass straight through.
    adapted: Out. The settings with this frame's thresholds. They change only in a frame's first
        four rows, which complete no window.
    busy: In, while a later core still needs the last frame's thresholds.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        pairs = streams.pairs(hardware.lanes)
        super().__init__(hardware, pairs, pairs, adapted=Out(SETTINGS), busy=In(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, at, free = self.hardware, self.pixel_raster(m), PipelineRegisters(m)
        wiring.connect(m, wiring.flipped(self.i), wiring.flipped(self.o))
        is_pixel = taken(self.i) & ~self.i.p.end
        with m.If(is_pixel):
            at.step()

        middle, lanes = c.SAMPLE_STRIDE // 2, hardware.lanes
        on_grid = (at.y.value % c.SAMPLE_STRIDE == middle) & (
            at.x.value % (c.SAMPLE_STRIDE // lanes) == middle // lanes
        )
        sampled = free.flags(is_pixel & on_grid & self.settings.adapt, 2)
        now, before = self.i.p.now[middle % lanes], self.i.p.before[middle % lanes]
        pixel, difference = (free.hold(value) for value in (now, now - before))
        small = (difference >= -c.NOISE_CAP) & (difference <= c.NOISE_CAP)
        low_bits = difference[: c.NOISE_CAP.bit_length()]
        size = Mux(small, Mux(difference[-1], -low_bits, low_bits), c.NOISE_CAP)
        size = free.hold(size, shape=range(c.NOISE_CAP + 1))

        # `noise` is NOISE_WEIGHT times the sum of the changes, until `samples` is taken from it.
        most = hardware.width * hardware.height // c.SAMPLE_STRIDE**2
        samples = Signal(range(most + 1))
        noise = Signal(range(-most, c.NOISE_WEIGHT * c.NOISE_CAP * most + 1))
        least, greatest = Signal(c.PIXEL_BITS, init=streams.WHITE), Signal(c.PIXEL_BITS)
        any_change, dividing = Signal(), Signal()
        measures = samples, noise, least, greatest, any_change
        with m.If(sampled[1]):
            m.d.sync += samples.eq(samples + 1)
            with m.If(pixel < least):
                m.d.sync += least.eq(pixel)
            with m.If(pixel > greatest):
                m.d.sync += greatest.eq(pixel)
        with m.If(sampled[2] | dividing):
            step = Mux(dividing, (~Cat(samples, 0)).as_signed(), size * c.NOISE_WEIGHT)
            m.d.sync += noise.eq((Cat(1, noise).as_signed() + Cat(dividing, step).as_signed()) >> 1)
        with m.If(sampled[2] & size.any()):
            m.d.sync += any_change.eq(1)
        spread = free.hold((greatest - least)[c.PIXEL_BITS - c.CONTRAST_BITS : c.PIXEL_BITS])

        # The contrast less 1. A threshold is scaled by adding it up that many times and once more.
        level, count = Signal(c.CONTRAST_BITS, init=c.FULL_CONTRAST - 1), Signal(c.CONTRAST_BITS)
        clearing, adding, settled = Signal(), Signal(), Signal()
        m.d.comb += self.adapted.eq(self.settings)
        for name in ("edge_threshold", "change_threshold"):
            product = Signal(c.PIXEL_BITS + c.CONTRAST_BITS, name=name, reset_less=True)
            with m.If(clearing):
                m.d.sync += product.eq(0)
            with m.Elif(adding):
                m.d.sync += product.eq(product + self.settings[name])
            m.d.comb += self.adapted[name].eq(product >> c.CONTRAST_BITS)

        with m.FSM():
            with m.State("WAIT"):  # by the second row, `busy` knows of the last frame's last window
                m.d.sync += count.eq(0)
                with m.If(~at.y.is_first & ~self.busy):
                    m.d.comb += dividing.eq(1)
                    m.next = "DIVIDE"
            with m.State("DIVIDE"):
                m.d.comb += [dividing.eq(1), clearing.eq(1)]
                m.d.sync += count.eq(count + 1)
                with m.If(noise[-1] | count.all()):
                    m.d.sync += count.eq(0)
                    with m.If(any_change):
                        m.d.sync += level.eq(Mux(count > spread, count, spread))
                    m.next = "SCALE"
            with m.State("SCALE"):
                m.d.comb += adding.eq(1)
                m.d.sync += count.eq(count + 1)
                m.d.sync += [value.eq(value.init) for value in measures]
                with m.If(count == level):
                    m.next = "MEASURE"
            with m.State("MEASURE"):
                m.d.comb += settled.eq(1)
                with m.If(at.y.is_first):
                    m.next = "WAIT"

        with m.If(taken(self.i) & self.i.p.end):
            m.d.sync += [any_change.eq(0), level.eq(level.init)]
        # Only a narrow frame or a stalled core gets this far before the thresholds are ready.
        with m.If(~settled & (at.y.value == c.KERNEL - 1)):
            m.d.comb += [self.i.ready.eq(0), self.o.valid.eq(0)]
        return m

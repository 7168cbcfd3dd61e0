"""Coping with light: flicker, and thresholds that follow the picture."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import total
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, ram, taken
from eded.hdl.settings import SETTINGS

_CHANGE = signed(c.PIXEL_BITS + 1)
_OFFSETS = streams.of(offset=_CHANGE, end=1)


class Deflicker(Core):
    """Brightens or darkens each row of the earlier frame as far as both of its ends changed.

    An `end` must come between rows.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i, o: Pixel pairs. A row leaves once it has all arrived, so a camera can send it in a burst.
    settings: Without `deflicker`, rows leave as they came.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pairs(hardware.lanes), streams.pairs(hardware.lanes))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware = self.hardware
        # With a second row, the next can arrive while this one's offset is worked out.
        rows = 1 if hardware.grade.frugal else 2
        arriving, leaving = self.pixel_raster(m).x, self.pixel_raster(m).x
        rows_in, rows_out = (Signal(range(2 * rows), name=name) for name in ("rows_in", "rows_out"))
        full = ((rows_in ^ rows_out) == rows) & (arriving.value == leaving.value)
        offsets = self._offsets(m, arriving, ~full)

        pair = Cat(self.i.p.now, self.i.p.before)
        read, write = ram(m, "rows", len(pair), rows * hardware.widest // hardware.lanes)
        pipe = PipelineRegisters.into(m, self.o)
        m.d.comb += [
            write.addr.eq(Cat(rows_in[:-1], arriving.value)),
            write.data.eq(pair),
            write.en.eq(taken(self.i) & ~self.i.p.end),
            read.addr.eq(Cat(rows_out[:-1], leaving.value)),
            read.en.eq(pipe.advance),
        ]
        with m.If(write.en):
            arriving.step()
            m.d.sync += rows_in.eq(rows_in + arriving.is_last)

        sending = offsets.valid | ~leaving.is_first
        ending = leaving.is_first & offsets.p.end
        m.d.comb += offsets.ready.eq(pipe.advance & leaving.is_first)
        with m.If(pipe.advance & sending & ~ending):
            leaving.step()
            m.d.sync += rows_out.eq(rows_out + leaving.is_last)

        # Block RAM is slow to answer, but the smallest chips have more time than registers.
        extra = 0 if hardware.grade.frugal else 1
        offset = pipe.delay(pipe.hold(offsets.p.offset, leaving.is_first), extra)
        stored = self.o.p.shape()(Cat(pipe.delay(read.data, extra), 0))
        for pixel, old in zip(self.o.p.before, stored.before, strict=True):
            moved = old + offset
            clipped = Mux(moved[-1], 0, Mux(moved[c.PIXEL_BITS], streams.WHITE, moved))
            m.d.comb += pixel.eq(pipe.hold(clipped, shape=c.PIXEL_BITS))
        m.d.comb += [
            self.o.valid.eq(pipe.flags(sending, 2 + extra)[-1]),
            self.o.p.now.eq(pipe.hold(stored.now)),
            self.o.p.end.eq(pipe.delay(ending, 2 + extra)),
        ]
        return m

    def _offsets(self, m: Module, x: Counter, room: Value) -> stream.Interface:
        """Accept input while there is `room`, and return a stream with a beat for each row."""
        offsets, lanes = _OFFSETS.create(), self.hardware.lanes
        pipe, sizes, border = (
            PipelineRegisters.into(m, offsets),
            self.geometry(m),
            c.BORDER // lanes,
        )
        m.d.comb += self.i.ready.eq(pipe.advance & room)
        right = sizes.fixed(
            (sizes.width - c.BORDER) >> lanes.bit_length() - 1, self.hardware.widest // lanes
        )
        changes = [new - old for new, old in zip(self.i.p.now, self.i.p.before, strict=True)]
        stages = 1 if lanes == 1 else 2
        change = pipe.hold(total([pipe.delay(change, stages - 1) for change in changes]))
        starts = pipe.delay(x.is_first | (x.value == right), stages)
        is_pixel = taken(self.i) & ~self.i.p.end
        running = Signal(signed(_CHANGE.width + c.BORDER_BITS), reset_less=True)
        with m.If(pipe.advance & pipe.flags(is_pixel, stages)[-1]):
            m.d.sync += running.eq(Mux(starts, c.BORDER // 2, running) + change)

        left_done, right_done, ending = (
            pipe.flags(flag, stages + 1)[-1]
            for flag in (
                is_pixel & (x.value == border - 1),
                is_pixel & x.is_last,
                taken(self.i) & self.i.p.end,
            )
        )
        mean, left = running[c.BORDER_BITS :].as_signed(), offsets.p.offset
        nearer = (mean[:-1] < left[:-1]) ^ left[-1]  # to 0, if their signs agree
        with m.If(pipe.advance):
            m.d.sync += [offsets.valid.eq(right_done | ending), offsets.p.end.eq(ending)]
            with m.If(~self.settings.deflicker | right_done & (mean[-1] != left[-1])):
                m.d.sync += left.eq(0)
            with m.Elif(left_done | right_done & nearer):
                m.d.sync += left.eq(mean)
        return offsets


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
        pixel, difference = (
            free.hold(value) for value in (self.i.p.now[0], self.i.p.now[0] - self.i.p.before[0])
        )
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

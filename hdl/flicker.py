"""Removes the changes of light that cross a whole row."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import multiply, total
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, ram, taken

_CHANGE, _LEVEL = signed(c.PIXEL_BITS + 1), c.PIXEL_BITS + 1
# Of the means at a row's two ends: the change that they agree on, both changes, and both levels.
_ENDS = streams.of(agreed=_CHANGE, change=signed(_CHANGE.width + 1), level=_LEVEL, end=1)
_CORRECTIONS = streams.of(offset=_CHANGE, gain=c.GAIN_BITS + 1, end=1)

ROW_DELAY = c.GAIN_BITS + 12  # clocks at most, from a row's last pixel in to its first out


class Deflicker(Core):
    """Brightens or darkens each row of the earlier frame as far as both of its ends changed.

    An `end` must come between rows.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i, o: Pixel pairs. A row leaves once it has all arrived, so a camera can send it in a burst.
    settings: `row_gain` chooses the correction. Without `deflicker`, rows leave as they came.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pairs(hardware.lanes), streams.pairs(hardware.lanes))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware = self.hardware
        # With a second row, the next can arrive while this one's correction is worked out.
        rows = 1 if hardware.grade.frugal else 2
        arriving, leaving = self.pixel_raster(m).x, self.pixel_raster(m).x
        rows_in, rows_out = (Signal(range(2 * rows), name=name) for name in ("rows_in", "rows_out"))
        full = ((rows_in ^ rows_out) == rows) & (arriving.value == leaving.value)
        m.submodules.corrector = corrector = _Corrector(hardware)
        self.share_settings(m, corrector)
        wiring.connect(m, self._ends(m, arriving, ~full), corrector.i)
        corrections = corrector.o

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

        sending = corrections.valid | ~leaving.is_first
        ending = leaving.is_first & corrections.p.end
        m.d.comb += corrections.ready.eq(pipe.advance & leaving.is_first)
        with m.If(pipe.advance & sending & ~ending):
            leaving.step()
            m.d.sync += rows_out.eq(rows_out + leaving.is_last)

        # Block RAM is slow to answer, but the smallest chips have more time than registers.
        extra = 0 if hardware.grade.frugal else 1
        offset = pipe.delay(pipe.hold(corrections.p.offset, leaving.is_first), extra)
        gain = pipe.delay(pipe.hold(corrections.p.gain, leaving.is_first), extra + 1)
        stored = self.o.p.shape()(Cat(pipe.delay(read.data, extra), 0))
        for pixel, old in zip(self.o.p.before, stored.before, strict=True):
            product, stages = multiply(pipe, pipe.hold(_clipped(old + offset)), gain)
            rounded = (product[c.GAIN_BITS - 1 :] + 1) >> 1
            m.d.comb += pixel.eq(pipe.hold(_clipped(rounded)))
        m.d.comb += [
            self.o.valid.eq(pipe.flags(sending, 3 + extra + stages)[-1]),
            self.o.p.now.eq(pipe.delay(stored.now, 2 + stages)),
            self.o.p.end.eq(pipe.delay(ending, 3 + extra + stages)),
        ]
        return m

    def _ends(self, m: Module, x: Counter, room: Value) -> stream.Interface:
        """Accept input while there is `room`, and return a stream with a beat for each row."""
        ends, lanes = _ENDS.create(), self.hardware.lanes
        pipe, sizes = PipelineRegisters.into(m, ends), self.geometry(m)
        m.d.comb += self.i.ready.eq(pipe.advance & room)
        right = sizes.fixed(
            (sizes.width - c.BORDER) >> lanes.bit_length() - 1, self.hardware.widest // lanes
        )
        stages, border = 1 if lanes == 1 else 2, c.BORDER // lanes

        def summed(terms: list[Value]) -> Value:
            return pipe.hold(total([pipe.delay(term, stages - 1) for term in terms]))

        now, before = self.i.p.now, self.i.p.before
        change = summed([new - old for new, old in zip(now, before, strict=True)])
        light = summed(list(before))
        first = pipe.delay(x.is_first, stages)
        starts = pipe.delay(x.is_first | (x.value == right), stages)
        at_an_end = pipe.delay((x.value < border) | (x.value >= right), stages)
        is_pixel = taken(self.i) & ~self.i.p.end
        running = Signal(signed(_CHANGE.width + c.BORDER_BITS), reset_less=True)
        level = Signal(_LEVEL + c.BORDER_BITS, reset_less=True)
        with m.If(pipe.advance & pipe.flags(is_pixel, stages)[-1] & at_an_end):
            m.d.sync += [
                running.eq(Mux(starts, c.BORDER // 2, running) + change),
                level.eq(Mux(first, 0, level) + light),
            ]

        left_done, right_done, ending = (
            pipe.flags(flag, stages + 1)[-1]
            for flag in (
                is_pixel & (x.value == border - 1),
                is_pixel & x.is_last,
                taken(self.i) & self.i.p.end,
            )
        )
        mean, left = running[c.BORDER_BITS :].as_signed(), ends.p.agreed
        nearer = (mean[:-1] < left[:-1]) ^ left[-1]  # to 0, if their signs agree
        with m.If(pipe.advance):
            m.d.sync += [
                ends.valid.eq(right_done | ending),
                ends.p.end.eq(ending),
                ends.p.change.eq(left + mean),
                ends.p.level.eq(level[c.BORDER_BITS :]),
            ]
            with m.If(~self.settings.deflicker | right_done & (mean[-1] != left[-1])):
                m.d.sync += left.eq(0)
            with m.Elif(left_done | right_done & nearer):
                m.d.sync += left.eq(mean)
        return ends


class _Corrector(Core):
    """From what a row's ends show to its offset, or else its gain, by long division."""

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, _ENDS, _CORRECTIONS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ends, by_gain = Signal.like(self.i.p, reset_less=True), self.settings.row_gain
        remainder = Signal(_LEVEL, reset_less=True)
        quotient = Signal.like(self.o.p.gain, reset_less=True)  # under a 1, which counts its bits
        darker = ends.agreed[-1]
        m.d.comb += [
            self.o.p.offset.eq(Mux(by_gain, 0, ends.agreed)),
            self.o.p.gain.eq(Mux(by_gain, Mux(darker, -quotient, quotient), c.UNIT_GAIN)),
            self.o.p.end.eq(ends.end),
        ]
        with m.FSM():
            with m.State("WAIT"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += ends.eq(self.i.p)
                with m.If(self.i.valid):
                    m.next = "TRUST"
            with m.State("TRUST"):
                most = ends.agreed * c.END_TRUST
                with m.If(((most < ends.change) ^ darker) | ~ends.agreed.any()):
                    m.d.sync += ends.change.eq(most)
                m.next = "SIZE"
            with m.State("SIZE"):
                m.d.sync += remainder.eq(Mux(darker, -ends.change, ends.change))
                m.next = "CAP"
            with m.State("CAP"):
                m.d.sync += quotient.eq(1)
                with m.If(remainder > ends.level):
                    m.d.sync += remainder.eq(ends.level)
                m.next = "DIVIDE"
            with m.State("DIVIDE"):
                doubled = remainder.shift_left(1)
                less = doubled + (~Cat(ends.level, 0)).as_signed()  # less the level and 1
                m.d.sync += [
                    remainder.eq(Mux(less < 0, doubled, less)),
                    quotient.eq(Cat(less >= 0, quotient)),
                ]
                with m.If(quotient[-2]):
                    m.next = "SEND"
            with m.State("SEND"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "WAIT"
        return m


def _clipped(level: Value) -> Value:
    """To the range of a pixel."""
    too_bright = Mux(level[c.PIXEL_BITS :].any(), streams.WHITE, level[: c.PIXEL_BITS])
    return Mux(level < 0, 0, too_bright)

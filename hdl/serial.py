"""Edges and background elimination for the smallest chips, from one pixel a clock."""

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data

from eded.golden import config as c
from eded.golden.edges import KERNELS
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.edges import PEAK
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, lookup, ram, taken

_CENTRE = (2, 2)
_CROSS = [(1, 2), (3, 2), (2, 1), (2, 3)]
# The (y, x) of the window that is read on each clock of a pass. The responses are ranked on four
# clocks around the turn of a pass, so the last tap is not in the first kernel, nor the first tap
# in the last.
_TAPS = [
    *(_CENTRE, _CENTRE, (1, 1), (3, 3), *_CROSS),
    *((1, 0), (3, 4), (1, 3), (3, 1), (1, 4), (3, 0), (0, 1), (4, 3), (0, 3), (4, 1)),
]
_READ, _ADD = 2, 3  # clocks from a tap's turn until its word is read, and until it is added


class SerialBackground(Core):
    """As `Lines` and `Background` together, in a third of the logic.

    A pass of 18 clocks finds the last frame's edge and whether the pixel changed. Only where an
    edge could be kept does a second pass find this frame's.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Each pixel beside that of the frame before.
    o: This frame's kept edges, and all of the last frame's.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pairs(1), streams.edge_pairs(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe, at = PipelineRegisters.into(m, self.o), self.pixel_raster(m)
        passes = _Passes(pipe)
        live, second, ending = Signal(), Signal(), Signal()
        stored = self._read(m, passes, at.x.is_first, at.y.value)
        pixel = pipe.hold(Mux(pipe.delay(second, _READ), stored.now, stored.before))
        again = live & ~second & (self._changed(m, passes, stored, pixel) | self.settings.ded)
        code, found = self._strongest(m, passes, _responses(m, passes, pixel))

        turning = passes.on(len(_TAPS) - 1)
        whole = (at.x.value >= c.KERNEL - 1) & (at.y.value >= c.KERNEL - 1)
        needs_pass = whole | self.i.p.end
        m.d.comb += self.i.ready.eq(pipe.advance & (turning & ~again | ~live & ~needs_pass))
        with m.If(taken(self.i) & ~self.i.p.end):
            at.step()

        # A pass's edge is found during the next.
        was_second, was_ending, was_last = Signal(), Signal(), Signal()
        with m.If(pipe.advance):
            m.d.sync += self.o.valid.eq(found & was_last)
            with m.If(turning):
                m.d.sync += [
                    live.eq(again | self.i.valid & whole),
                    second.eq(again),
                    ending.eq(taken(self.i) & self.i.p.end),
                    was_second.eq(second),
                    was_ending.eq(ending),
                    was_last.eq(live & ~again | ending),
                ]
            with m.If(found & ~was_second):
                m.d.sync += [self.o.p.before.eq(code), self.o.p.kept.eq(0)]
            with m.Elif(found & ~(self.settings.ded & self.o.p.before[0][-1])):
                m.d.sync += self.o.p.kept.eq(code)
        m.d.comb += self.o.p.end.eq(was_ending)
        return m

    def _read(self, m: Module, passes: "_Passes", starts_row: Value, y: Value) -> data.View:
        """Store each pair that arrives, and return the pair at each tap of the window it ends.

        The pair at (y, x) has address 5x + y, so a tap is always the same distance back, and a
        row is overwritten by the fifth after it.
        """
        pipe, pair = passes.pipe, data.StructLayout({"now": c.PIXEL_BITS, "before": c.PIXEL_BITS})
        address_bits = (c.KERNEL * (self.hardware.widest + 1)).bit_length()
        read, write = ram(m, "rows", pair, 1 << address_bits)
        corner = Signal(address_bits, reset_less=True)
        with m.If(taken(self.i)):
            m.d.sync += corner.eq(write.addr)
        last = c.KERNEL - 1
        back = [c.KERNEL * (last - x) + last - y for y, x in _TAPS]
        m.d.comb += [
            write.addr.eq(Mux(starts_row, y, corner + c.KERNEL)),
            write.data.eq(Cat(self.i.p.now, self.i.p.before)),
            write.en.eq(taken(self.i)),
            read.addr.eq(pipe.hold(corner - lookup(m, passes.clock, back))),
            read.en.eq(pipe.advance),
        ]
        return read.data

    def _changed(self, m: Module, passes: "_Passes", stored: data.View, pixel: Value) -> Value:
        """By the end of a first pass: whether the centre changed, by the rule in `Background`."""
        pipe, changed = passes.pipe, Signal(reset_less=True)
        darker = pipe.hold(stored.now < stored.before, passes.on(_READ))
        beyond = pipe.hold(stored.now.shift_left(1) - stored.before)
        twice = Cat(0, self.settings.change_threshold, 0).as_signed()
        limit = beyond + Mux(darker, twice, ~twice)
        limit = pipe.hold(limit, passes.on(_READ + 1), shape=signed(c.PIXEL_BITS + 3))
        cross = [turn for turn, tap in enumerate(_TAPS) if turn and tap in (_CENTRE, *_CROSS)]
        starting, comparing = passes.on(_READ + 1), passes.on(*(turn + _ADD for turn in cross))
        with m.If(pipe.advance & starting):
            m.d.sync += changed.eq(1)
        with m.If(pipe.advance & comparing & ((pixel > limit) != darker)):
            m.d.sync += changed.eq(0)
        return changed

    def _strongest(self, m: Module, passes: "_Passes", response: Value) -> tuple[Value, Value]:
        """A pass's edge code, and the clock on which it is ready."""
        pipe, first = passes.pipe, _ranked(0) + 2
        strength, negative = (
            pipe.hold(abs(response), shape=range(PEAK + 1)),
            pipe.hold(response < 0),
        )
        best, code = Signal.like(strength), Signal(c.EDGE_BITS, reset_less=True)
        orientation = (passes.clock - first % len(_TAPS))[:2]
        starting = passes.on(first - 1)
        with m.If(pipe.advance):
            with m.If(starting):
                m.d.sync += [best.eq(self.settings.edge_threshold), code.eq(0)]
            with m.Elif(strength > best):
                m.d.sync += [best.eq(strength), code.eq(Cat(negative, orientation, 1))]
        return code, passes.on(first + c.ORIENTATIONS)


class _Passes:
    """The clocks of a pass. They never stop for input, so every stage can tell its time by them."""

    def __init__(self, pipe: PipelineRegisters) -> None:
        self.pipe, counter = pipe, Counter(pipe.m, len(_TAPS) - 1)
        self.clock = counter.value
        with pipe.m.If(pipe.advance):
            counter.step()

    def on(self, *clocks: int) -> Value:
        """High on these clocks, which may run on into the next pass. Use it outside any `If`."""
        table = sum(1 << (clock - 1) % len(_TAPS) for clock in clocks)
        return self.pipe.hold(Const(table, len(_TAPS)).bit_select(self.clock, 1))


def _ranked(kernel: int) -> int:
    """The clock on which a kernel's sum is taken and cleared."""
    return len(_TAPS) - 1 + _ADD + kernel


def _responses(m: Module, passes: _Passes, pixel: Value) -> Value:
    """Each kernel's response in turn, a clock after it is taken.

    Subtracting is adding to the inverse, so a sum is inverted wherever its taps change sign.
    """
    pipe, sums = passes.pipe, []
    for kernel, weights in enumerate(KERNELS):
        turns = np.flatnonzero([weights[tap] for tap in _TAPS])
        signs = [weights[_TAPS[turn]] for turn in turns]
        adding = passes.on(*(turns + _ADD).tolist())
        inverting = passes.on(*(turns[np.diff([*signs, 1]) != 0] + _ADD).tolist())
        clearing = passes.on(_ranked(kernel))
        running = Signal(range(-PEAK - 1, PEAK + 1), name=f"sum{kernel}", reset_less=True)
        with m.If(pipe.advance & (clearing | adding)):
            added = (running + pixel) ^ inverting.replicate(len(running))
            m.d.sync += running.eq(Mux(clearing, 0 if signs[0] > 0 else -1, added))
        sums.append(running)
    kernel = (passes.clock - _ranked(0) % len(_TAPS))[:2]
    return pipe.hold(data.ArrayLayout(sums[0].shape(), len(sums))(Cat(sums))[kernel])

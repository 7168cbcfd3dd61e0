"""Patch similarity, and the best match to each prototype."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In
from amaranth.utils import exact_log2

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import count_bits, first_best
from eded.hdl.core import Core
from eded.hdl.hardware import MIN_SWEEP, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Raster, ram, shifted_in, taken

# An overlap is weighted by adding it to a shifted copy of itself.
_OVERLAP_SHIFT = exact_log2(c.OVERLAP_WEIGHT - 1)


class Matcher(Core):
    """Patches in; at the end of the clip, each prototype's best match out.

    One read port sweeps the prototypes in a circle. A maximum does not care about order, so each
    engine takes a patch and joins the sweep for one turn, wherever it has got to.

    Prototypes arrive on `load` after a reset and before any patch, or are there from `init`.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    init: The memory's `prototype_bytes` at power-up.

    Ports
    -----
    i: Patches, a position a beat.
    o: A match for each prototype, at each `end`.
    load: `prototype_bytes`.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware, init: bytes = b"") -> None:
        self.init = init
        super().__init__(hardware, streams.PATCHES, streams.MATCHES, load=In(streams.BYTES))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, grade, free = self.hardware, self.hardware.grade, PipelineRegisters(m)
        sizes, most = self.geometry(m), hardware.prototypes
        words = c.PATCH_BITS // grade.match_bits
        last = sizes.fixed(sizes.prototypes - 1, most - 1)
        turn = sizes.fixed(Mux(last < MIN_SWEEP, MIN_SWEEP - 1, last), most - 1)
        word, index = Counter(m, words - 1), Counter(m, turn, most - 1)
        sweep = Raster(m, word, index)
        busy = [Signal(name=f"busy{engine}") for engine in range(grade.engines)]
        sweeping = Cat(busy).any()
        prototype, stepping = self._prototypes(m, sweep, sweeping)

        # A narrow engine stores each beat a word at a time.
        piece = Counter(m, max(streams.POSITION_BITS // grade.match_bits, 1) - 1)
        beat, chosen = Counter(m, c.PATCH * c.PATCH - 1), Counter(m, grade.engines - 1)
        accepting, filling = Signal(), Signal()
        m.d.comb += filling.eq(
            accepting & self.i.valid & ~self.i.p.end & ~Cat(busy).bit_select(chosen.value, 1)
        )
        filled = filling & piece.is_last & beat.is_last
        with m.If(filling):
            m.d.comb += self.i.ready.eq(piece.is_last)
            Raster(m, piece, beat).step()
        with m.If(filled):
            chosen.step()

        similarities = []
        for engine, working in enumerate(busy):
            mine = chosen.value == engine
            done = Counter(m, turn, most - 1)
            with m.If(working & word.is_last):
                done.step()
                m.d.sync += working.eq(~done.is_last)
            with m.If(filled & mine):
                m.d.sync += working.eq(1)
            patch = self._patch(m, filling & mine, piece.value, word.value)
            overlap, stages = count_bits(free, free.hold(patch & prototype))
            stages += 2
            if words > 1:
                so_far = Signal(range(c.PATCH_BITS + 1))
                m.d.sync += so_far.eq(Mux(free.delay(word.is_first, stages), 0, so_far) + overlap)
                overlap, stages = so_far, stages + 1
            # The next patch takes longer to arrive than the last takes to drain.
            bits = free.hold(self.i.p.bits, filled & mine)
            similarity = free.hold(
                free.hold(overlap - bits) + free.hold(overlap).shift_left(_OVERLAP_SHIFT)
            )
            counts = free.flags(working, stages + 2)[-1] & (similarity > 0)
            similarities.append(free.hold(Mux(counts, similarity, 0), shape=streams.MATCH))
        top, _, more = first_best(free, similarities)
        stages += 3 + more

        best_read, best_write = ram(m, "best", streams.MATCH, most)
        in_flight = free.flags(stepping & word.is_last, stages + 2)
        trailing = Counter(m, turn, most - 1)  # smaller than delaying the index
        early = trailing.value
        with m.If(in_flight[stages - 1]):
            trailing.step()
        m.d.comb += [
            best_read.addr.eq(early),
            best_write.addr.eq(free.delay(early, 3)),
        ]
        old, new = free.hold(best_read.data), free.hold(top)
        m.d.comb += [
            best_write.data.eq(free.delay(top, 2)),
            best_write.en.eq(in_flight[-1] & free.hold(new > old)),
        ]

        entry = Counter(m, last, most - 1)
        m.d.comb += self.o.p.last.eq(entry.is_last)

        def clear_entry() -> None:
            m.d.comb += [
                best_write.addr.eq(entry.value),
                best_write.data.eq(0),
                best_write.en.eq(1),
            ]
            entry.step()

        with m.FSM():
            with m.State("CLEAR"):
                clear_entry()
                with m.If(entry.is_last):
                    m.next = "MATCH"
            with m.State("MATCH"):
                m.d.comb += accepting.eq(1)
                with m.If(self.i.valid & self.i.p.end):
                    m.next = "DRAIN"
            with m.State("DRAIN"):
                m.d.sync += self.o.p.final.eq(self.i.p.final)
                with m.If(~sweeping & ~Cat(in_flight).any()):
                    m.d.comb += self.i.ready.eq(1)
                    m.next = "FETCH"
            with m.State("FETCH"):
                m.d.comb += best_read.addr.eq(entry.value)
                m.next = "LATCH"
            with m.State("LATCH"):
                m.d.sync += self.o.p.match.eq(best_read.data)
                m.next = "SEND"
            with m.State("SEND"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    clear_entry()
                    m.next = "FETCH"
                    with m.If(entry.is_last):
                        m.next = "MATCH"
        return m

    def _prototypes(self, m: Module, sweep: Raster, sweeping: Value) -> tuple[Value, Value]:
        """The word that the sweep points at, a clock later, and whether the sweep moves on.

        Loading moves the same pointer.
        """
        bits = self.hardware.grade.match_bits
        size, words = bits // 8, c.PATCH_BITS // bits
        init = [
            int.from_bytes(self.init[start : start + size], "little")
            for start in range(0, len(self.init), size)
        ]
        read, write = ram(
            m, "prototypes", bits, self.hardware.prototypes * words, init=init, one_port=True
        )
        byte, gathered, storing = Counter(m, size - 1), Signal(bits, reset_less=True), Signal()
        m.d.sync += storing.eq(taken(self.load) & byte.is_last)
        with m.If(taken(self.load)):
            byte.step()
            m.d.sync += gathered.eq(shifted_in(gathered, self.load.p))
        address = Signal.like(read.addr) if words > 1 else sweep.y.value
        with m.If(sweeping | storing):
            sweep.step()
            if words > 1:
                m.d.sync += address.eq(Mux(sweep.is_last, 0, address + 1))
        m.d.comb += [
            self.load.ready.eq(1),
            write.addr.eq(address),
            write.data.eq(gathered),
            write.en.eq(storing),
            read.addr.eq(address),
            read.en.eq(~storing),
        ]
        return read.data, sweeping | storing

    def _patch(self, m: Module, filling: Value, piece: Value, word: Value) -> Value:
        """An engine's copy of its patch: the part that meets `word`, a clock later."""
        bits = self.hardware.grade.match_bits
        if bits == c.PATCH_BITS:
            patch = Signal(bits, reset_less=True)
            with m.If(filling):
                m.d.sync += patch.eq(shifted_in(patch, self.i.p.codes))
            return patch
        words = c.PATCH_BITS // bits
        read, write = ram(m, "patch", bits, words)
        place = Counter(m, words - 1)
        with m.If(filling):
            place.step()
        m.d.comb += [
            write.addr.eq(place.value),
            write.data.eq(data.ArrayLayout(bits, c.PATCH_STEPS)(self.i.p.codes)[piece]),
            write.en.eq(filling),
            read.addr.eq(word),
        ]
        return read.data

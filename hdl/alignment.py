"""The frame store, which pairs each frame with the last and removes the camera's shift."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import multiply
from eded.hdl.camera import Profiles, ShiftSearch, search_clocks
from eded.hdl.core import Core
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Queue, Skid, ram, taken


class Aligner(Core):
    """Frames in; each frame but a clip's first out, beside the aligned frame before it.

    The shift is known only once a frame is whole, so pairs come out a frame late. Two banks hold
    the pair, and the next frame overwrites the older one just behind the read position.
    An `end` in mid-frame drops that frame. In an `overlapped` grade the pixels queue on their way
    to the banks, so that a frame's shift is known by the time that it is stored.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Pixels, `lanes` a beat in raster order.
    o: Each pixel beside that of the frame before.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pixels(hardware.lanes), streams.pairs(hardware.lanes))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, lanes = self.hardware, self.hardware.lanes
        lane_bits = lanes.bit_length() - 1
        depth = hardware.width * hardware.height // lanes
        pipe = PipelineRegisters.into(m, self.o)
        write_at, read_at = self.pixel_raster(m), self.pixel_raster(m)
        write_address, now_address = Signal(range(depth)), Signal(range(depth))
        before_address = Signal(range(-depth, 2 * depth))
        write_bank, full, have_before = Signal(), Signal(), Signal()
        idle, scanning, reading, room = Signal(), Signal(), Signal(), Signal()

        source = self.i
        if hardware.grade.overlapped and hardware.stabilise:
            m.submodules.waiting = waiting = Queue(streams.pixels(lanes), search_clocks(hardware))
            m.submodules.waiting_skid = skid = Skid(streams.pixels(lanes))
            m.d.comb += [waiting.i.valid.eq(taken(self.i)), waiting.i.p.eq(self.i.p)]
            wiring.connect(m, waiting.o, skid.i)
            source = skid.o

        m.d.sync += room.eq(scanning & (before_address > write_address + 1))
        # With one port, a write takes the place of a read, and spoils the word last read.
        one_port = hardware.grade.frugal
        can_write = (idle | room) & (pipe.advance if one_port else 1)
        can_take = ~full & Mux(source.p.end, idle & pipe.advance, can_write)
        if source is self.i:
            found = self._find_shifts(m, can_take)
        else:
            found = self._find_shifts(m, waiting.i.ready)
            m.d.comb += source.ready.eq(can_take)
        writing, ending = taken(source) & ~source.p.end, taken(source) & source.p.end
        fetching = scanning & ~writing if one_port else scanning
        with m.If(writing):
            write_at.step()
            m.d.sync += [write_address.eq(write_address + 1), full.eq(write_at.is_last)]
        with m.If(ending):
            write_at.restart()
            m.d.sync += [write_address.eq(0), have_before.eq(0)]

        shift = Signal.like(found.p)
        row_words = self.geometry(m).width >> lane_bits
        row_offset, stages = multiply(PipelineRegisters(m), row_words, shift.dy)
        settling = Counter(m, stages)
        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += [idle.eq(1), found.ready.eq(full)]
                with m.If(taken(found)):
                    m.d.sync += [
                        shift.eq(Mux(self.settings.stabilise, found.p, 0)),
                        write_bank.eq(~write_bank),
                        write_address.eq(0),
                        full.eq(0),
                        have_before.eq(1),
                    ]
                    with m.If(have_before):
                        m.next = "SEEK"
            with m.State("SEEK"):
                settling.step()
                m.d.sync += [before_address.eq(row_offset + (shift.dx >> lane_bits))]
                m.d.sync += now_address.eq(0)
                with m.If(settling.is_last):
                    m.next = "PRIME"
            with m.State("PRIME"):  # a shifted beat straddles two words, so fetch one ahead
                m.d.comb += scanning.eq(1)
                with m.If(pipe.advance & fetching):
                    m.next = "READ"
            with m.State("READ"):
                m.d.comb += [scanning.eq(1), reading.eq(fetching)]
                with m.If(pipe.advance & fetching):
                    read_at.step()
                    m.d.sync += now_address.eq(now_address + 1)
                    with m.If(read_at.is_last):
                        m.next = "IDLE"
        with m.If(fetching & pipe.advance):
            m.d.sync += before_address.eq(before_address + 1)

        word = data.ArrayLayout(c.PIXEL_BITS, lanes)
        outputs = []
        for bank in range(2):
            read, write = ram(m, f"bank{bank}", word, depth, one_port=one_port)
            holds_before = write_bank == bank
            address = Mux(holds_before, before_address, now_address)
            m.d.comb += [write.en.eq(writing & holds_before), write.data.eq(source.p.pixels)]
            if not one_port:
                m.d.comb += [read.addr.eq(address), write.addr.eq(write_address)]
                m.d.comb += read.en.eq(pipe.advance)
            else:
                m.d.comb += [write.addr.eq(Mux(writing, write_address, address))]
                m.d.comb += [read.addr.eq(write.addr), read.en.eq(pipe.advance & ~write.en)]
            outputs.append(pipe.hold(read.data))

        swapped = pipe.delay(write_bank, 2)
        now, ahead = Mux(swapped, *outputs), Mux(swapped, *outputs[::-1])
        both = Cat(pipe.hold(ahead, pipe.flags(fetching, 2)[-1]), ahead)
        skew = pipe.delay(shift.dx[:lane_bits], 2) if lane_bits else 0
        before = word(both.bit_select(skew * c.PIXEL_BITS, word.size))
        row_inside = self._inside(pipe, read_at.y.value, shift.dy, self.geometry(m).height)
        for lane, pixel in enumerate(word(now)):
            x = read_at.x.value << lane_bits | lane
            inside = row_inside & self._inside(pipe, x, shift.dx, self.geometry(m).width)
            m.d.comb += [
                self.o.p.now[lane].eq(pipe.hold(pixel)),
                self.o.p.before[lane].eq(pipe.hold(Mux(inside, before[lane], pixel))),
            ]
        m.d.comb += [
            self.o.valid.eq(pipe.flags(reading | ending, 3)[-1]),
            self.o.p.end.eq(pipe.delay(ending, 3)),
        ]
        return m

    def _find_shifts(self, m: Module, can_take: Value) -> stream.Interface:
        """Accept input when `can_take`, and return a stream with a shift for each whole frame."""
        if not self.hardware.stabilise:
            found = streams.SHIFTS.create()
            m.d.comb += [self.i.ready.eq(can_take), found.valid.eq(1)]
            return found
        m.submodules.profiles = profiles = Profiles(self.hardware)
        m.submodules.search = search = ShiftSearch(self.hardware)
        self.share_settings(m, profiles, search)
        wiring.connect(m, profiles.o, search.i)
        m.d.comb += [
            self.i.ready.eq(can_take & profiles.i.ready),
            profiles.i.valid.eq(self.i.valid & can_take),
            profiles.i.p.eq(self.i.p),
        ]
        return search.o

    def _inside(self, pipe: PipelineRegisters, place: Value, shift: Value, size: Value) -> Value:
        """Whether place + shift lies in the frame, two stages later."""
        if not self.hardware.stabilise:
            return Value.cast(1)
        moved = pipe.hold(place + shift, shape=signed(len(size) + 1))
        return pipe.hold((moved >= 0) & (moved < size))

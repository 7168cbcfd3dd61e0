"""The ring of recent edge rows that block matching reads."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out, Signature

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import total
from eded.hdl.core import Core
from eded.hdl.hardware import CELL_SHIFT, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, ram, shifted_in, taken

# A band is one row of cells. Matching a cell reads this many above it and below:
# its neighbours, which vote too, and as far beyond them as the search goes.
REACH = 1 + -(-c.SEARCH // c.CELL)
CELL_ROW = data.ArrayLayout(c.EDGE_BITS, c.CELL)


def cell_beats(hardware: Hardware) -> stream.Signature:
    """Of neighbouring cells: whether each has enough edges to match, and their orientations."""
    count = hardware.cells_a_beat
    return streams.of(busy=count, orientations=count * c.ORIENTATIONS, end=1)


def reader(hardware: Hardware) -> Signature:
    """Rows count around the ring, and the data comes two clocks after the address."""
    bands = hardware.grade.bands
    return Signature(
        {
            "cell": Out(range(c.cells(hardware.widest) + 1)),
            "kept_row": Out(range(bands * c.CELL)),
            "before_row": Out(range(bands * c.CELL)),
            "kept": In(CELL_ROW),
            "before": In(data.ArrayLayout(CELL_ROW, 3)),  # the cell and one to each side
            "band": Out(range(2 * bands)),  # the one being matched
            "bands_ready": In(range(2 * bands)),  # whole, counting from that one
        }
    )


class Bands(Core):
    """Stores edges, and says for each finished cell whether it has enough to match.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: This frame's kept edges, and all of the last frame's.
    o: A beat for each cell, or for each two if a beat of edges spans two.
    read: The port through which `BlockSearch` reads the stored edges.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        edges = streams.edge_pairs(hardware.lanes)
        super().__init__(hardware, edges, cell_beats(hardware), read=In(reader(hardware)))
        # The cells before the first of a row, and the groups of cells that make a row.
        self._padding = streams.padding(hardware.lanes) // c.CELL
        self.groups = (self._padding + c.cells(hardware.widest)) // hardware.cells_a_beat

    def elaborate(self, platform: object) -> Module:
        m = Module()
        across, pipe = self.hardware.cells_a_beat, PipelineRegisters.into(m, self.o)
        at = self.raster(m, across * c.CELL, 1, trim=(1 - self._padding) * c.CELL)
        row = Signal(range(2 * self.hardware.grade.bands * c.CELL))
        band = row[CELL_SHIFT:]
        ahead = (band - self.read.band)[: len(band)]
        m.d.comb += self.i.ready.eq(pipe.advance & (ahead != self.hardware.grade.bands - REACH))
        m.d.comb += self.read.bands_ready.eq(ahead)

        # Beats gather into one row of a group of cells.
        beat = Counter(m, across * c.CELL // self.hardware.lanes - 1)
        arriving = taken(self.i) & ~self.i.p.end
        group_row = data.ArrayLayout(c.EDGE_BITS, across * c.CELL)
        kept, before = (Signal(group_row, reset_less=True) for _ in range(2))
        with m.If(arriving):
            beat.step()
            m.d.sync += kept.eq(shifted_in(kept, self.i.p.kept))
            m.d.sync += before.eq(shifted_in(before, self.i.p.before))
            with m.If(beat.is_last):
                at.step()
                m.d.sync += row.eq(row + at.x.is_last)
        gathered = pipe.flags(arriving & beat.is_last, 2)
        cell, ring_row = pipe.hold(at.x.value), pipe.hold(row[:-1])
        self._store(m, gathered[1], cell, ring_row, kept, before)

        # Counts stop at the most that any rule asks for.
        enough = max(c.MIN_CELL_PIXELS, c.MIN_ORIENTATION_PIXELS)
        counts = data.ArrayLayout(enough.bit_length(), across * (c.ORIENTATIONS + 1))
        read, write = ram(m, "counts", counts, self.groups)
        cells = [kept[start : start + c.CELL] for start in range(0, len(kept), c.CELL)]
        flags = [
            [code[1:] == c.EDGE_PRESENT // 2 + orientation for code in codes]
            for codes in cells
            for orientation in range(c.ORIENTATIONS)
        ] + [[code[-1] for code in codes] for codes in cells]
        row_in_cell = pipe.hold(ring_row[:CELL_SHIFT])
        for old, new, pixels in zip(read.data, write.data, flags, strict=True):
            count = Mux(row_in_cell == 0, 0, old) + pipe.hold(total(pixels))
            m.d.comb += new.eq(Mux(count > enough, enough, count))
        oriented, every = write.data[:-across], write.data[-across:]
        finished = gathered[2] & (row_in_cell == c.CELL - 1)
        ending = pipe.flags(taken(self.i) & self.i.p.end, 3)
        m.d.comb += [
            read.addr.eq(cell),
            read.en.eq(pipe.advance),
            write.addr.eq(pipe.hold(cell)),
            write.en.eq(gathered[2] & pipe.advance),
            self.o.valid.eq(pipe.flags(finished | ending[2], 1)[-1]),
            self.o.p.busy.eq(pipe.hold(Cat(count >= c.MIN_CELL_PIXELS for count in every))),
            self.o.p.orientations.eq(
                pipe.hold(Cat(count >= c.MIN_ORIENTATION_PIXELS for count in oriented))
            ),
            self.o.p.end.eq(ending[3]),
        ]
        return m

    def _store(
        self, m: Module, enable: Value, cell: Value, row: Value, kept: Value, before: Value
    ) -> None:
        free, port = PipelineRegisters(m), self.read
        rows, across = self.hardware.grade.bands * c.CELL, self.hardware.cells_a_beat
        pair, paired = data.ArrayLayout(CELL_ROW, 2), across == 2
        wanted = port.cell + self._padding if self._padding else port.cell
        read, write = ram(m, "kept", kept.shape(), rows * self.groups)
        m.d.comb += [
            write.addr.eq(Cat(row, cell)),
            write.data.eq(kept),
            write.en.eq(enable),
            read.addr.eq(Cat(port.kept_row, wanted[paired:])),
            port.kept.eq(
                free.hold(pair(Cat(read.data))[free.hold(wanted[0])] if paired else read.data)
            ),
        ]
        # Any three neighbouring cells lie in two neighbouring pairs, so two banks of pairs give
        # them in one clock.
        depth, place = rows * -(-self.groups * across // 4), cell if paired else cell[1:]
        leftmost, words = wanted - 1, []
        for bank in range(2):
            read, write = ram(m, f"before{bank}", pair, depth, granularity=1)
            m.d.comb += [
                write.addr.eq(Cat(row, place[1:])),
                write.data.eq(Cat(before, before)),
                write.en.eq(Mux(enable & (place[0] == bank), -1 if paired else 1 << cell[0], 0)),
                read.addr.eq(Cat(port.before_row, (leftmost if bank else wanted + 1)[2:])),
            ]
            words.append(read.data)
        start = free.hold(leftmost[:2]) * CELL_ROW.size
        turned = Cat(words, words).bit_select(start, 3 * CELL_ROW.size)
        m.d.comb += port.before.eq(free.hold(turned))

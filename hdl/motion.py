"""Block matching and cell codes."""

from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import first_best, total
from eded.hdl.bands import CELL_ROW, CELLS, REACH, Bands, reader
from eded.hdl.core import Core
from eded.hdl.hardware import CELL_SHIFT, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Queue, Raster, chain, taken

_SPAN = 2 * c.SEARCH + 1
_MOVE = range(-c.SEARCH, c.SEARCH + 1)
_BLOCK = 3 * c.CELL  # the side of the block that votes
_SCORE = range(-2 * c.SEARCH, c.VOTE_WEIGHT * _BLOCK**2 + c.SEARCH + 1)


class Motion(Core):
    """Edges in, a code for each cell out. Only cells with enough kept edges take time.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: This frame's kept edges, and all of the last frame's.
    o: Cell codes, in raster order.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.edge_pairs(hardware.lanes), streams.CODES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bands, search = Bands(self.hardware), BlockSearch(self.hardware)
        waiting = Queue(CELLS, (self.hardware.grade.bands - REACH) * c.cells(self.hardware.widest))
        ends = wiring.flipped(self.i), wiring.flipped(self.o)
        chain(m, *ends, bands=bands, waiting=waiting, search=search)
        wiring.connect(m, search.read, bands.read)
        self.share_settings(m, bands, search)
        return m


class BlockSearch(Core):
    """Finds a busy cell's motion, and spends one clock on any other cell.

    It walks down each of the block's three columns of cells, a row a clock, and tries nine
    offsets across and `search_rows` down at once: 27 · (12 + rows) / rows clocks in all.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: A beat a cell, from `Bands`.
    o: Cell codes.
    read: The port to the edges that `Bands` stores.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, CELLS, streams.CODES, read=Out(reader(hardware)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows = self.hardware.grade.search_rows
        at = self.cell_raster(m)
        step, part, group = (
            Counter(m, _BLOCK + rows - 1),
            Counter(m, _BLOCK // c.CELL - 1),
            Counter(m, _SPAN // rows - 1),
        )
        walk, walking = Raster(m, step, part), Signal()
        # Offsets from the top of the block, and of the block moved to the group's first row.
        group_top = Signal(range(_SPAN))
        kept, before = self._fetch(m, at, walking, part.value, step.value, group_top)
        votes, voted = self._vote(m, kept, before, walking & part.is_last & (step.value == _BLOCK))
        movement, found = self._choose(m, votes, voted)

        # A cell's votes are ranked while the next is walked.
        ranking, ranked, orientations = Signal(), Signal(), Signal.like(self.i.p.orientations)
        can_send = ~self.o.valid | self.o.ready
        with m.If(can_send):
            moved = ranked & movement.any()
            m.d.sync += [
                self.o.valid.eq(ranked),
                self.o.p.code.eq(Mux(moved, Cat(movement, orientations), 0)),
                self.o.p.end.eq(~ranked & self.i.p.end),
            ]
            with m.If(ranked):
                m.d.sync += [ranking.eq(0), ranked.eq(0)]
        with m.If(found):
            m.d.sync += ranked.eq(1)
        with m.If(taken(self.i) & ~self.i.p.end):
            at.step()
            m.d.sync += self.read.band.eq(self.read.band + at.x.is_last)

        bands_below = self.geometry(m).height[CELL_SHIFT:] - 2 - at.y.value
        ready = self.read.bands_ready
        with m.FSM():
            with m.State("NEXT"):
                with m.If(self.i.p.end | ~self.i.p.busy):
                    with m.If(can_send & ~ranking):
                        m.d.comb += self.i.ready.eq(1)
                        m.d.sync += self.o.valid.eq(self.i.valid)
                with m.Elif(self.i.valid):
                    m.next = "WAIT"
            with m.State("WAIT"):
                # A walk cannot stop, so the last cell's code must have somewhere to go.
                with m.If(((ready > REACH) | (ready > bands_below)) & ~(ranking & self.o.valid)):
                    m.next = "WALK"
            with m.State("WALK"):
                m.d.comb += walking.eq(1)
                walk.step()
                with m.If(walk.is_last):
                    group.step()
                    m.d.sync += group_top.eq(Mux(group.is_last, 0, group_top + rows))
                    with m.If(group.is_last):
                        m.next = "TAKE"
            with m.State("TAKE"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [ranking.eq(1), orientations.eq(self.i.p.orientations)]
                m.next = "NEXT"
        return m

    def _fetch(
        self, m: Module, at: Raster, walking: Value, part: Value, step: Value, group_top: Value
    ) -> tuple[data.View, data.View]:
        """Four kept edges and the twelve earlier edges around them, five clocks later.

        Outside the frame there are none. A missing earlier edge is 1, so it equals no kept code.
        """
        free, sizes, port = PipelineRegisters(m), self.geometry(m), self.read
        cells = sizes.fixed(sizes.width[CELL_SHIFT:] - 1, c.cells(self.hardware.widest))
        height = sizes.fixed(sizes.height - c.CELL, self.hardware.tallest)
        x = free.hold(at.x.value + part - 1)
        down = [free.hold(step - c.CELL), free.hold(step + group_top - c.CELL - c.SEARCH)]
        m.d.sync += [
            port.cell.eq(x),
            port.kept_row.eq(port.band.shift_left(CELL_SHIFT) + down[0]),
            port.before_row.eq(port.band.shift_left(CELL_SHIFT) + down[1]),
        ]

        def inside(place: Value, size: Value) -> Value:
            place = free.hold(place)
            return free.hold((place >= 0) & (place < size))

        kept_row, before_row = (inside(at.y.value.shift_left(CELL_SHIFT) + y, height) for y in down)
        columns = [inside(x + side, cells) for side in (-1, 0, 1)]
        in_block = free.flags(walking & (step < _BLOCK), 3)[-1]
        kept = Mux(free.hold(in_block & kept_row & columns[1]), port.kept, 0)
        before = []
        for cell, column in zip(port.before, columns, strict=True):
            present = free.hold(before_row & column)
            before += [Mux(present & code[-1], code, 1) for code in cell]
        return CELL_ROW(free.hold(kept)), data.ArrayLayout(c.EDGE_BITS, _BLOCK)(
            free.hold(Cat(before))
        )

    def _vote(
        self, m: Module, kept: data.View, before: data.View, closing: Value
    ) -> tuple[list[Value], Value]:
        """The votes for each offset, in raster order, and when they are valid.

        The next offset down meets the same earlier row with the kept row of a clock before.
        """
        free, rows = PipelineRegisters(m), self.hardware.grade.search_rows
        closed = free.flags(closing, 5 + rows)[6:]
        reports: list[list[Value]] = [[] for _ in range(_SPAN)]
        for row in range(rows):
            for offset, report in enumerate(reports):
                equal = free.hold(total([kept[x] == before[x + offset] for x in range(c.CELL)]))
                votes = Signal(range(_BLOCK * _BLOCK + 1))
                m.d.sync += votes.eq(Mux(closed[row], 0, votes + equal))
                report.append(Mux(closed[row], votes, 0) if rows > 1 else votes)
            # Unlike the data around it, this is reset: stale edges would vote.
            older = Signal(CELL_ROW)
            m.d.sync += older.eq(kept)
            kept = older
        if rows > 1:
            return [free.hold(reduce(or_, report)) for report in reports], free.flags(
                Cat(closed).any(), 1
            )[-1]
        # There is time to rank these one by one.
        queue, waiting = Signal(_SPAN * len(votes), reset_less=True), Signal(_SPAN)
        m.d.sync += [queue.eq(queue >> len(votes)), waiting.eq(waiting >> 1)]
        with m.If(closed[0]):
            m.d.sync += [queue.eq(Cat(reports)), waiting.eq(-1)]
        return [queue[: len(votes)]], waiting[0]

    def _choose(self, m: Module, votes: list[Value], voted: Value) -> tuple[Value, Value]:
        """The motion bits of the best offset, and a pulse on the clock before they are ready.

        The votes come in raster order, nine at a time or one.
        """
        free, tried = (
            PipelineRegisters(m),
            Raster(m, Counter(m, _SPAN // len(votes) - 1), Counter(m, _SPAN - 1)),
        )
        dy, dx = Signal(_MOVE), Signal(_MOVE)
        if len(votes) == 1:
            score, offset, stages = votes[0] * c.VOTE_WEIGHT - abs(dx), tried.x.value, 0
        else:
            scores = [
                free.hold(count * c.VOTE_WEIGHT + (c.SEARCH - abs(offset - c.SEARCH)))
                for offset, count in enumerate(votes)
            ]
            score, offset, stages = first_best(free, scores)
            stages += 1
        arrived = free.flags(voted, stages + 2)
        with m.If(arrived[-3]):
            tried.step()
        m.d.comb += [dy.eq(c.SEARCH - tried.y.value), dx.eq(c.SEARCH - offset)]
        score, move = free.hold(score - abs(dy), shape=_SCORE), free.hold(Cat(dx, dy))
        best_score, best_move = Signal.like(score), Signal.like(move)
        is_first = free.hold(tried.x.is_first & tried.y.is_first)
        with m.If(arrived[-2] & (is_first | (score > best_score))):
            m.d.sync += [best_score.eq(score), best_move.eq(move)]
        dx, dy = data.ArrayLayout(dy.shape(), 2)(best_move)
        bits = Cat(way >= speed for way in (dx, -dx, dy, -dy) for speed in c.SPEEDS)
        return free.hold(bits), arrived[-1] & free.delay(tried.is_last, 2)

"""Block matching and cell codes."""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import first_best, total
from eded.hdl.bands import CELL_ROW, REACH, Bands, cell_beats, reader
from eded.hdl.core import Core
from eded.hdl.dispatch import BLOCK_CELLS, Dispatcher, job_beats
from eded.hdl.hardware import CELL_SHIFT, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Queue, Raster, chain, ram, taken

_SPAN = 2 * c.SEARCH + 1
_MOVE = range(-c.SEARCH, c.SEARCH + 1)
_BLOCK = BLOCK_CELLS * c.CELL  # the side of the block that votes
_FETCH_CLOCKS = 5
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
        hardware = self.hardware
        bands, search = Bands(hardware), BlockSearch(hardware)
        waiting = Queue(cell_beats(hardware), (hardware.grade.bands - REACH) * bands.groups)
        ends = wiring.flipped(self.i), wiring.flipped(self.o)
        if not hardware.grade.overlapped:
            chain(m, *ends, bands=bands, waiting=waiting, search=search)
            wiring.connect(m, search.read, bands.read)
            self.share_settings(m, bands, search)
            return m
        dispatcher = Dispatcher(hardware)
        self.share_settings(m, bands, dispatcher, search)
        wiring.connect(m, search.read, bands.read)
        chain(m, *ends, bands=bands, waiting=waiting, dispatcher=dispatcher)
        chain(m, dispatcher.jobs, dispatcher.codes, search=search)
        # The search runs ahead, so it counts from its own band. The ring keeps the dispatcher's.
        written = PipelineRegisters(m).hold(dispatcher.band + bands.read.bands_ready)
        m.d.comb += [
            bands.read.band.eq(dispatcher.band),
            search.read.bands_ready.eq(written - search.read.band),
        ]
        return m


class BlockSearch(Core):
    """Finds a busy cell's motion, and spends one clock on any other cell.

    It walks down each of the block's three columns of cells, a row a clock, and tries nine
    offsets across and `search_rows` down at once: 27 · (12 + rows) / rows clocks in all.
    An `overlapped` grade is given only the busy cells, and walks no column twice in a row of them.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: A beat a cell, from `Bands`, or a job from `Dispatcher`.
    o: Cell codes.
    read: The port to the edges that `Bands` stores.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        beats = job_beats if hardware.grade.overlapped else cell_beats
        super().__init__(hardware, beats(hardware), streams.CODES, read=Out(reader(hardware)))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows, overlapped = self.hardware.grade.search_rows, self.hardware.grade.overlapped
        if overlapped:
            x, y, is_end, is_still = self.i.p.x, self.i.p.y, Const(0), Const(0)
            m.d.comb += self.read.band.eq(self.i.p.band)
        else:
            at, is_end = self.cell_raster(m), self.i.p.end
            x, y, is_still = at.x.value, at.y.value, is_end | ~self.i.p.busy
        step, part, group = (
            Counter(m, _BLOCK + rows - 1 - overlapped),
            Counter(m, BLOCK_CELLS - 1),
            Counter(m, _SPAN // rows - 1),
        )
        walk, walking = Raster(m, step, part), Signal()
        # Offsets from the top of the block, and of the block moved to the group's first row.
        group_top = Signal(range(_SPAN))
        kept, before = self._fetch(m, x, y, walking, part.value, step.value, group_top)
        if overlapped:
            closing = walking & (step.value == _BLOCK)
            columns = self._vote(m, kept, before, closing, most=c.CELL * _BLOCK)
            votes, voted = self._join(m, *columns, closing, part.is_last)
        else:
            closing = walking & part.is_last & (step.value == _BLOCK)
            votes, voted = self._vote(m, kept, before, closing, most=_BLOCK * _BLOCK)
        movement, found = self._choose(m, votes, voted)

        # A cell's votes are ranked while the next is walked.
        ranking, ranked, orientations = Signal(), Signal(), Signal.like(self.i.p.orientations)
        can_send = ~self.o.valid | self.o.ready
        with m.If(can_send):
            moved = ranked & movement.any()
            m.d.sync += [
                self.o.valid.eq(ranked),
                self.o.p.code.eq(Mux(moved, Cat(movement, orientations), 0)),
                self.o.p.end.eq(~ranked & is_end),
            ]
            with m.If(ranked):
                m.d.sync += [ranking.eq(0), ranked.eq(0)]
        with m.If(found):
            m.d.sync += ranked.eq(1)
        if not overlapped:
            with m.If(taken(self.i) & ~is_end):
                at.step()
                m.d.sync += self.read.band.eq(self.read.band + at.x.is_last)

        bands_below = self.geometry(m).height[CELL_SHIFT:] - 2 - y
        ready = self.read.bands_ready
        with m.FSM():
            with m.State("NEXT"):
                with m.If(is_still):
                    with m.If(can_send & ~ranking):
                        m.d.comb += self.i.ready.eq(1)
                        m.d.sync += self.o.valid.eq(self.i.valid)
                with m.Elif(self.i.valid):
                    m.next = "WAIT"
            with m.State("WAIT"):
                if overlapped:
                    m.d.sync += part.value.eq(self.i.p.shared)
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
        self,
        m: Module,
        cell_x: Value,
        cell_y: Value,
        walking: Value,
        part: Value,
        step: Value,
        group_top: Value,
    ) -> tuple[data.View, data.View]:
        """Four kept edges and the twelve earlier edges around them, five clocks later.

        Outside the frame there are none. A missing earlier edge is 1, so it equals no kept code.
        """
        free, sizes, port = PipelineRegisters(m), self.geometry(m), self.read
        cells = sizes.fixed(sizes.width[CELL_SHIFT:] - 1, c.cells(self.hardware.widest))
        height = sizes.fixed(sizes.height - c.CELL, self.hardware.tallest)
        x = free.hold(cell_x + part - 1)
        down = [free.hold(step - c.CELL), free.hold(step + group_top - c.CELL - c.SEARCH)]
        m.d.sync += [
            port.cell.eq(x),
            port.kept_row.eq(port.band.shift_left(CELL_SHIFT) + down[0]),
            port.before_row.eq(port.band.shift_left(CELL_SHIFT) + down[1]),
        ]

        def inside(place: Value, size: Value) -> Value:
            place = free.hold(place)
            return free.hold((place >= 0) & (place < size))

        kept_row, before_row = (inside(cell_y.shift_left(CELL_SHIFT) + y, height) for y in down)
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
        self, m: Module, kept: data.View, before: data.View, closing: Value, most: int
    ) -> tuple[list[Value], Value]:
        """The votes for each offset, in raster order, and when they are valid.

        The next offset down meets the same earlier row with the kept row of a clock before.
        """
        free, rows = PipelineRegisters(m), self.hardware.grade.search_rows
        closed = free.flags(closing, _FETCH_CLOCKS + rows)[_FETCH_CLOCKS + 1 :]
        reports: list[list[Value]] = [[] for _ in range(_SPAN)]
        for row in range(rows):
            for offset, report in enumerate(reports):
                equal = free.hold(total([kept[x] == before[x + offset] for x in range(c.CELL)]))
                votes = Signal(range(most + 1))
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

    def _join(
        self, m: Module, column: list[Value], voted: Value, closing: Value, completes: Value
    ) -> tuple[list[Value], Value]:
        """A column's votes plus those of the two before it, and when they are a block's."""
        free, row = PipelineRegisters(m), Counter(m, _SPAN - 1)
        sums = data.StructLayout({"one": column[0].shape(), "two": len(column[0]) + 1})
        read, write = ram(m, "columns", data.ArrayLayout(sums, _SPAN), _SPAN)
        with m.If(voted):
            row.step()
        arrived = free.flags(voted, 2)
        m.d.comb += [
            read.addr.eq(row.value),
            write.addr.eq(free.hold(row.value)),
            write.en.eq(arrived[1]),
        ]
        votes = []
        for count, old, new in zip(map(free.hold, column), read.data, write.data, strict=True):
            m.d.comb += [new.one.eq(count), new.two.eq(count + old.one)]
            votes.append(free.hold(count + old.two))
        # A column's last votes leave before the next column is closed.
        return votes, arrived[2] & free.hold(completes, closing)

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

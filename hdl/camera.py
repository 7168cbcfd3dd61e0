"""The camera's shift, from the sums of the frame's left and right strips."""

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.arithmetic import total
from eded.hdl.core import Core
from eded.hdl.hardware import CELL_SHIFT, Hardware
from eded.hdl.plumbing import Counter, PipelineRegisters, Raster, ram, shifted_in, taken

_AROUND_A_PROFILE = 18  # clocks


def search_clocks(hardware: Hardware) -> int:
    """At most, from a frame's last pixel to its shift."""
    entries = hardware.tallest + c.strip_width(hardware.widest)
    return 2 * entries + 4 * _AROUND_A_PROFILE


class Profiles(Core):
    """After each frame: the row sums of the left and right strips, then their column sums.

    Sums wrap, because only the low bits of their differences are compared. An `overlapped` grade
    keeps two frames' sums, so that it takes in a frame while it reports the one before.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Pixels, `lanes` a beat in raster order.
    o: The sums, a beat each.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.pixels(hardware.lanes), streams.PROFILES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, lanes = self.hardware, self.hardware.lanes
        lane_bits = lanes.bit_length() - 1
        sizes, at = self.geometry(m), self.pixel_raster(m)
        widest = c.strip_width(hardware.widest)
        strip = sizes.width[CELL_SHIFT + 2 :] << CELL_SHIFT  # a quarter, in whole cells
        # Where a beat holds two cells, a strip may end, or start, in the middle of one.
        split = strip[CELL_SHIFT] if lanes > c.CELL else 0
        beats, overlapped = -(-widest // lanes), hardware.grade.overlapped
        left_last = sizes.fixed((strip >> lane_bits) - (1 - split), beats)
        gap_last = sizes.fixed((sizes.width - strip >> lane_bits) - 1, hardware.widest // lanes)

        bank = Signal() if overlapped else Cat()
        reported_bank = ~bank if overlapped else Cat()
        rows_read, rows_write = ram(m, "rows", c.PROFILE_BITS, 2 * hardware.tallest << len(bank))
        column_sums = data.ArrayLayout(c.PROFILE_BITS + c.COLUMN_SUM_SHIFT, lanes)
        columns_read, columns_write = ram(m, "columns", column_sums, 2 * beats)

        reporting = Signal()
        m.d.comb += self.i.ready.eq(~(reporting & at.y.is_last) if overlapped else ~reporting)
        in_strip, right, place = Signal(init=1), Signal(), Signal(range(beats))
        strip_ends = Mux(right, at.x.is_last, at.x.value == left_last)
        with m.If(taken(self.i)):
            at.step()
            m.d.sync += [place.eq(place + in_strip), reporting.eq(at.is_last)]
            with m.If(at.x.value == gap_last):
                m.d.sync += in_strip.eq(1)
            with m.If(strip_ends):
                m.d.sync += [in_strip.eq(right), right.eq(~right), place.eq(0)]
            with m.If(self.i.p.end):
                at.restart()
                m.d.sync += [in_strip.eq(1), right.eq(0), place.eq(0), reporting.eq(0)]
        if overlapped:
            with m.If(taken(self.i) & at.is_last & ~self.i.p.end):
                m.d.sync += bank.eq(~bank)
            with m.If(reporting):
                m.d.sync += reporting.eq(1)

        free = PipelineRegisters(m)
        adding = free.flags(taken(self.i) & in_strip, 2)
        pixels, top_row = free.hold(self.i.p.pixels), free.hold(at.y.is_first)
        m.d.comb += [
            columns_write.en.eq(adding[1]),
            columns_write.addr.eq(free.hold(Cat(right, place))),
            *(
                new.eq(Mux(top_row, 0, old) + pixel)
                for new, old, pixel in zip(
                    columns_write.data, columns_read.data, pixels, strict=True
                )
            ),
        ]
        row_sum, row_starts = Signal(c.PROFILE_BITS + c.ROW_SUM_SHIFT), free.hold(place == 0)
        terms = list(pixels)
        if lanes > c.CELL:
            outside = free.hold(Cat(right & (place == 0), ~right & strip_ends) & Cat(split, split))
            terms = [Mux(outside[lane // c.CELL], 0, pixel) for lane, pixel in enumerate(terms)]
        with m.If(adding[1]):
            m.d.sync += row_sum.eq(Mux(row_starts, 0, row_sum) + total(terms))
        m.d.comb += [
            rows_write.en.eq(adding[2]),
            rows_write.addr.eq(free.delay(Cat(bank, right, at.y.value), 2)),
            rows_write.data.eq(row_sum[c.ROW_SUM_SHIFT :]),
        ]

        longest = max(hardware.tallest, widest)
        profile = Counter(m, 3)
        side, of_columns = profile.value
        last_entry = Mux(
            of_columns, sizes.fixed(strip - 1, widest), sizes.fixed(sizes.height - 1, longest)
        )
        entry = Counter(m, last_entry, longest - 1)
        report = Raster(m, entry, profile)
        pipe = PipelineRegisters.into(m, self.o)
        # The last pixels are in the memories long before the right strip is read.
        with m.If(reporting & pipe.advance):
            report.step()
            m.d.sync += reporting.eq(~report.is_last)
        column = entry.value + Mux(side & split, c.CELL, 0) if lanes > c.CELL else entry.value
        m.d.comb += [
            rows_read.addr.eq(Cat(reported_bank, side, entry.value)),
            rows_read.en.eq(pipe.advance),
        ]
        summed, reported = Cat(right, place), Cat(side, column[lane_bits:])
        valid = pipe.flags(reporting, 2)
        if overlapped:
            report_read, copy = ram(m, "reported", column_sums, 4 * beats)
            m.d.comb += [
                columns_read.addr.eq(summed),
                copy.addr.eq(Cat(free.hold(bank), columns_write.addr)),
                copy.data.eq(columns_write.data),
                copy.en.eq(columns_write.en),
                report_read.addr.eq(Cat(reported_bank, reported)),
            ]
        else:  # summing uses the same port, so it waits for the report to leave
            report_read = columns_read
            m.d.comb += columns_read.addr.eq(Mux(reporting, reported, summed))
            with m.If(valid[1] | valid[2]):
                m.d.comb += self.i.ready.eq(0)
        m.d.comb += report_read.en.eq(pipe.advance)
        lane = pipe.hold(column[:lane_bits]) if lane_bits else 0
        column_sum = report_read.data[lane][c.COLUMN_SUM_SHIFT :]
        m.d.comb += [
            self.o.valid.eq(valid[2]),
            self.o.p.sum.eq(pipe.hold(Mux(pipe.hold(of_columns), column_sum, rows_read.data))),
            self.o.p.last.eq(pipe.delay(entry.is_last, 2)),
        ]
        return m


class ShiftSearch(Core):
    """A frame's four profiles in; the shift that lines them up with the last frame's out.

    All nine shifts are costed at once, so a profile takes a clock an entry and 14 more.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: The sums from `Profiles`.
    o: A shift, `dy` and `dx`, for each frame.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        super().__init__(hardware, streams.PROFILES, streams.SHIFTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lengths = self.hardware.tallest, c.strip_width(self.hardware.widest)
        span = len(c.SHIFTS)
        old_read, old_write = ram(m, "slopes", c.PROFILE_BITS, 2 * sum(lengths))
        address, seen = Signal.like(old_read.addr), Signal(range(span + 1))
        with m.If(taken(self.i)):
            m.d.sync += address.eq(address + 1)
            m.d.sync += seen.eq(Mux(self.i.p.last, 0, seen + (seen != span)))

        free = PipelineRegisters(m)
        entered = free.flags(taken(self.i), 1)
        profile, candidate = Counter(m, 3), Counter(m, span - 1)
        is_right, of_columns = profile.value
        rise = (self.i.p.sum - free.hold(self.i.p.sum, entered[0]))[: c.PROFILE_BITS]
        earlier = rise
        for _ in range(c.CURVE_ROWS):
            earlier = free.hold(earlier, entered[0])
        curving = self.settings.row_gain & ~of_columns & (seen > c.CURVE_ROWS)
        slope = free.hold(rise - Mux(curving, earlier, 0), shape=c.PROFILE_BITS)
        m.d.comb += [
            old_read.addr.eq(address),
            old_write.addr.eq(free.hold(address)),
            old_write.data.eq(slope),
            old_write.en.eq(entered[1]),
        ]
        old = Signal(data.ArrayLayout(c.PROFILE_BITS, span), reset_less=True)
        new = Signal(data.ArrayLayout(c.PROFILE_BITS, c.SHIFT_RANGE + 1), reset_less=True)
        with m.If(entered[1]):
            m.d.sync += [old.eq(shifted_in(old, old_read.data)), new.eq(shifted_in(new, slope))]

        counted = free.flags(taken(self.i) & (seen == span), 4)[-1]
        costed = free.flags(taken(self.i) & self.i.p.last, 4)[-1]
        most = c.PROFILE_COST_CAP * max(lengths)
        costs = [Signal(range(most + 1), name=f"cost{shift}") for shift in range(span)]
        for cost, shift in zip(costs, c.SHIFTS, strict=True):
            error = free.hold(new[0] - old[c.SHIFT_RANGE + shift], shape=signed(c.PROFILE_BITS))
            size = abs(error)
            capped = Mux(size > c.PROFILE_COST_CAP, c.PROFILE_COST_CAP, size)
            capped = free.hold(capped, shape=range(c.PROFILE_COST_CAP + 1))
            with m.If(counted):
                m.d.sync += cost.eq(cost + capped)

        allowance = Signal.like(costs[0])
        ranking = Signal()
        gain = free.hold(allowance - costs[0])
        left_gains = Signal(data.ArrayLayout(gain.shape(), span), reset_less=True)
        ranked = free.flags(ranking, 2)
        with m.If(ranked[1]):
            m.d.sync += left_gains.eq(shifted_in(left_gains, gain))
        agreed = free.hold(Mux(gain < left_gains[0], gain, left_gains[0]))
        shift = Signal(streams.SHIFT)
        with m.Switch(free.delay(candidate.value, 2)):
            for index, value in enumerate(c.SHIFTS):
                with m.Case(index):
                    m.d.comb += shift.eq(value)
        best_gain, best_shift = Signal.like(gain), Signal(streams.SHIFT)
        with m.If(ranked[2] & is_right & (agreed > best_gain)):
            m.d.sync += [best_gain.eq(agreed), best_shift.eq(shift)]

        with m.FSM():
            with m.State("COST"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid & self.i.p.last):
                    m.next = "DRAIN"
            with m.State("DRAIN"):
                with m.If(costed):
                    m.next = "ALLOW"
            with m.State("ALLOW"):
                m.d.sync += [
                    allowance.eq(costs[0] - (costs[0] >> c.SHIFT_MARGIN_SHARE)),
                    best_gain.eq(c.SHIFT_MARGIN),
                    best_shift.eq(0),
                ]
                m.next = "RANK"
            with m.State("RANK"):
                m.d.comb += ranking.eq(1)
                m.d.sync += Cat(costs).eq(Cat(costs[1:]))
                candidate.step()
                with m.If(candidate.is_last):
                    m.next = "CHOOSE"
            with m.State("CHOOSE"):
                with m.If(~ranked[2]):
                    profile.step()
                    m.next = "COST"
                    with m.If(profile.is_last):
                        m.d.sync += [self.o.p.dx.eq(best_shift), address.eq(0)]
                        m.next = "SEND"
                    with m.Elif(~of_columns):
                        m.d.sync += self.o.p.dy.eq(best_shift)
            with m.State("SEND"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "COST"
        return m

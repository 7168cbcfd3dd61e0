"""Background elimination."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import stream
from amaranth.lib.wiring import Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.core import Core
from eded.hdl.edges import STAGES, Edges
from eded.hdl.hardware import Hardware
from eded.hdl.lines import finish_windows
from eded.hdl.plumbing import PipelineRegisters

_LIMIT_BITS = c.PIXEL_BITS + 3


class Background(Core):
    """Columns of both frames in; this frame's kept edges and all of the last frame's edges out.

    Finding the last frame's edges again takes less of the chip than storing them.
    `busy` is high while it holds a window, and the thresholds must not change.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: Columns of five pixels of both frames.
    o: This frame's kept edges, and all of the last frame's.
    busy: Out, as above.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware) -> None:
        lanes = hardware.lanes
        columns = streams.columns(lanes, "now", "before")
        super().__init__(hardware, columns, streams.edge_pairs(lanes), busy=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pipe = PipelineRegisters.into(m, self.o)
        codes = [self._edges(m, pipe, frame).p.codes for frame in ("now", "before")]
        m.d.comb += self.busy.eq(finish_windows(m, self, pipe, STAGES))
        if streams.padding(self.hardware.lanes):
            m.d.comb += self.o.p.padded.eq(pipe.delay(~self.i.p.whole, STAGES))
        changes = self._changed(pipe, self.i.valid)
        for lane, (now, before, changed) in enumerate(zip(*codes, changes, strict=True)):
            keep = Mux(self.settings.ded, before < c.EDGE_PRESENT, changed)
            m.d.comb += [
                self.o.p.kept[lane].eq(Mux(keep, now, 0)),
                self.o.p.before[lane].eq(before),
            ]
        return m

    def _edges(self, m: Module, pipe: PipelineRegisters, frame: str) -> stream.Interface:
        """An edge core that keeps step with the pipe: it has the same beats, stalls and delay."""
        m.submodules[f"edges_{frame}"] = edges = Edges(self.hardware)
        self.share_settings(m, edges)
        m.d.comb += [
            edges.i.valid.eq(self.i.valid),
            edges.i.p.pixels.eq(self.i.p[frame]),
            edges.i.p.whole.eq(self.i.p.whole),
            edges.i.p.end.eq(self.i.p.end),
            edges.o.ready.eq(pipe.advance),
        ]
        return edges.o

    def _changed(self, pipe: PipelineRegisters, arriving: Value) -> list[Value]:
        """For each lane, STAGES later: whether the centre of its window changed.

        Going past halfway to a neighbour by more than the threshold is the same as that neighbour
        falling short of 2·(now ∓ threshold) − centre. So there is no minimum or maximum to find.
        """
        lanes, middle = self.hardware.lanes, c.KERNEL // 2
        twice = self.settings.change_threshold.shift_left(1)
        margins = twice | 1, pipe.hold(-twice)

        def column(values: list[Value], back: int) -> list[Value]:
            """Each lane's value from `back` columns to the left, a stage later."""
            beats = [[pipe.hold(value, arriving) for value in values]]
            for _ in range(-(-back // lanes)):
                beats.insert(0, [pipe.hold(value, arriving) for value in beats[0]])
            row = [value for beat in beats for value in beat]
            return row[len(row) - lanes - back :][:lanes]

        above, centre, below = (
            [pixels[middle + y] for pixels in self.i.p.before] for y in (-1, 0, 1)
        )
        now = [pixels[middle] for pixels in self.i.p.now]
        darker = [new < old for new, old in zip(now, centre, strict=True)]
        limits = [
            (new.shift_left(1) - old + Mux(is_darker, *margins))[:_LIMIT_BITS].as_signed()
            for new, old, is_darker in zip(now, centre, darker, strict=True)
        ]
        cross = [column(row, middle) for row in (above, centre, below)]
        cross += [column(centre, middle + side) for side in (-1, 1)]
        results = []
        for limit, is_darker, *pixels in zip(
            column(limits, middle), column(darker, middle), *cross, strict=True
        ):
            under = pipe.hold(Cat(pixel < limit for pixel in pixels))
            changed = Mux(pipe.hold(is_darker), ~under.any(), under.all())
            results.append(pipe.delay(changed, STAGES - 2))
        return results

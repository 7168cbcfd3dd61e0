"""Keeps the latest result for the bus to read."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import ram, taken
from eded.hdl.streams import Item


class Results(wiring.Component):
    """A result fills one bank while the last is read from the other. They swap at its label.

    With `stream`, each hop is a result. Otherwise a clip's last is, with the best matches of all.
    `score` and `match` are the words at `index`, a clock later. Nothing is kept while `enable`
    is low, and a result that was cut short is forgotten.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.

    Ports
    -----
    i: The pipeline's results.
    enable, stream, index: In, as above.
    done: Out, when a result is complete.
    score, match: Out. The last result's words at `index`.
    """

    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        super().__init__(
            {
                "i": In(streams.RESULTS),
                "enable": In(1),
                "stream": In(1),
                "done": Out(1),
                "index": In(range(c.MAX_PROTOTYPES)),
                "score": Out(c.SCORE_BITS),
                "match": Out(streams.MATCH),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bank, arriving, later = Signal(), taken(self.i) & self.enable, Signal()
        hop_ends = arriving & (self.i.p.item == Item.LABEL)
        m.d.sync += self.i.ready.eq(~taken(self.i))  # time to read the next best match
        m.d.comb += self.done.eq(hop_ends & (self.stream | self.i.p.final))
        with m.If(hop_ends | ~self.enable):
            m.d.sync += later.eq(hop_ends & ~self.done)
        with m.If(self.done):
            m.d.sync += bank.eq(~bank)

        def keep(item: Item, value: Value, output: Value, most: int) -> tuple[Value, Value]:
            """Returns the item's place in its hop, and whether it is being written."""
            read, write = ram(m, item.name.lower(), len(output), 2 * most)
            place = Signal(range(most))
            m.d.comb += [
                write.addr.eq(Cat(bank, place)),
                write.data.eq(value),
                write.en.eq(arriving & (self.i.p.item == item)),
                read.addr.eq(Cat(~bank, self.index)),
                output.eq(read.data),
            ]
            m.d.sync += place.eq(Mux(hop_ends | ~self.enable, 0, place + write.en))
            return place, write.en

        so_far, update = ram(m, "best", streams.MATCH, self.hardware.prototypes)
        match = self.i.p.value[: len(self.match)]
        best = Mux(later & (so_far.data > match), so_far.data, match)
        keep(Item.SCORE, self.i.p.value, self.score, self.hardware.classes)
        place, writing = keep(Item.MATCH, best, self.match, self.hardware.prototypes)
        m.d.comb += [
            so_far.addr.eq(place),
            update.addr.eq(place),
            update.data.eq(best),
            update.en.eq(writing),
        ]
        return m

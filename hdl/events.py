"""The event rule: one event an action, and silence otherwise."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.plumbing import taken


class Trigger(wiring.Component):
    """Decides whether an action has ended, and whether it is an event. Six clocks a hop.

    Parameters
    ----------
    classes: The most classes.

    Ports
    -----
    i: Four beats a hop, whose `time` is each of `rule_times`, so that the rule needs no registers.
        The other fields say what the hop's scores showed, in all four.
    o: A beat a hop: whether the leader is an `event`, and whether the chains are `emptied`.
    """

    def __init__(self, classes: int) -> None:
        label = range(classes)
        hops = streams.of(
            time=range(c.MAX_HOPS + 1),
            leader=label,
            opposite=label,
            moving=1,
            rose=1,
            convincing=1,
            last=1,
        )
        super().__init__({"i": In(hops), "o": Out(streams.of(event=1, emptied=1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hop = self.i.p
        # These may wrap: a flag keeps what each has reached, and a second stop changes nothing.
        still, flat, since = (Signal.like(hop.time, name=n) for n in ("still", "flat", "since"))
        convincing = Signal(len(hop.time) + 1)
        rested, overdue, stopped, turned, paused, unbroken = (Signal() for _ in range(6))
        repeat, opposite = Signal.like(hop.leader), Signal.like(hop.leader)

        found = hop.convincing & (stopped | rested | overdue)
        muted = paused & Mux(hop.leader == repeat, unbroken, hop.leader == opposite)
        m.d.comb += [self.o.p.event.eq(found & ~muted), self.o.p.emptied.eq(found | stopped)]

        counting = Signal()
        for counter, restart in [
            (still, counting & hop.moving),
            (flat, counting & hop.rose),
            (convincing, counting & ~hop.convincing | taken(self.o) & self.o.p.emptied),
            (since, taken(self.o) & found),
        ]:
            with m.If(restart):
                m.d.sync += counter.eq(0)
            with m.Elif(counting):
                m.d.sync += counter.eq(counter + 1)

        with m.FSM():
            with m.State("COUNT"), m.If(self.i.valid):
                m.d.comb += counting.eq(1)
                m.next = "REST"
            with m.State("REST"), m.If(self.i.valid):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += rested.eq(rested & ~hop.rose | (flat == hop.time))
                m.next = "GAP"
            with m.State("GAP"), m.If(self.i.valid):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [
                    stopped.eq(hop.last | (still == hop.time)),
                    overdue.eq(convincing == hop.time << 1),
                ]
                m.next = "TURN"
            with m.State("TURN"), m.If(self.i.valid):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += turned.eq(hop.last | (still == hop.time))
                m.next = "PAUSE"
            with m.State("PAUSE"), m.If(self.i.valid):
                m.d.sync += paused.eq(paused & (since != hop.time))
                m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.comb += [self.o.valid.eq(1), self.i.ready.eq(self.o.ready)]
                with m.If(self.o.ready):
                    m.d.sync += [
                        paused.eq((paused | found) & ~turned),
                        unbroken.eq((unbroken | found) & ~stopped),
                    ]
                    with m.If(found):
                        m.d.sync += repeat.eq(hop.leader)
                    with m.If(self.o.p.event):
                        m.d.sync += opposite.eq(hop.opposite)
                    m.next = "COUNT"
        return m

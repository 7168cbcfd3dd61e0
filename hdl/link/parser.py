"""Bytes to packets."""

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import enum, wiring
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.link.protocol import CRC, CRC_BYTES, DELIMITER, ESCAPE, ESCAPED
from eded.hdl.plumbing import shifted_in, taken


class Event(enum.Enum, shape=2):  # type: ignore[call-arg]
    BYTE = 0
    GOOD = 1
    BAD = 2


EVENTS = streams.of(byte=8, kind=8, sequence=8, event=Event)


class Parser(wiring.Component):
    """Passes a packet's payload on as it arrives, and then a verdict: GOOD or BAD.

    Nothing is buffered, so whoever used the payload must discard its effects on BAD.

    Ports
    -----
    i: Bytes from the wire.
    o: Each packet's bytes, and its verdict.
    """

    i: In(streams.BYTES)  # type: ignore[valid-type]
    o: Out(EVENTS)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crc, between = CRC.create(), Signal()
        m.submodules.crc = ResetInserter(between)(crc)  # smaller than the core's own `start`
        escaped, byte = Signal(), Signal(8)
        m.d.comb += [self.i.ready.eq(~self.o.valid | self.o.ready), byte.eq(self.i.p)]
        for plain, stand_in in ESCAPED.items():
            with m.If(escaped & (self.i.p == stand_in)):
                m.d.comb += byte.eq(plain)
        closing = taken(self.i) & (self.i.p == DELIMITER)
        arriving = taken(self.i) & (self.i.p != DELIMITER) & (self.i.p != ESCAPE)
        m.d.comb += [crc.data.eq(byte), crc.valid.eq(arriving)]
        with m.If(taken(self.i)):
            m.d.sync += [escaped.eq(self.i.p == ESCAPE), self.o.p.byte.eq(byte)]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        m.d.comb += between.eq(closing)
        remaining, checked = Signal(16), Signal(range(CRC_BYTES))

        def on_byte(then: str | None = None, *, intact: object = 0) -> None:
            """Move on at the next byte. A delimiter ends the packet, whatever the state."""
            if then:
                with m.If(arriving):
                    m.next = then
            with m.If(closing):
                verdict = Mux(intact, Event.GOOD, Event.BAD)
                m.d.sync += [self.o.valid.eq(1), self.o.p.event.eq(verdict)]
                m.next = "KIND"

        with m.FSM():
            with m.State("KIND"):
                m.d.sync += checked.eq(0)
                with m.If(arriving):
                    m.d.sync += self.o.p.kind.eq(byte)
                    m.next = "SEQUENCE"
            with m.State("SEQUENCE"):
                with m.If(arriving):
                    m.d.sync += self.o.p.sequence.eq(byte)
                on_byte("LENGTH LOW")
            for state, following in [("LENGTH LOW", "LENGTH HIGH"), ("LENGTH HIGH", "BODY")]:
                with m.State(state):
                    with m.If(arriving):
                        m.d.sync += remaining.eq(shifted_in(remaining, byte))
                    on_byte(following)
            with m.State("BODY"):
                with m.If(arriving & (remaining != 0)):
                    m.d.sync += remaining.eq(remaining - 1)
                    m.d.sync += [self.o.valid.eq(1), self.o.p.event.eq(Event.BYTE)]
                with m.Elif(arriving):
                    m.d.sync += checked.eq(checked + 1)
                    with m.If(checked == CRC_BYTES - 1):
                        m.next = "WHOLE"
                on_byte()
            with m.State("WHOLE"):
                on_byte("TOO LONG", intact=crc.match_detected)
            with m.State("TOO LONG"):
                on_byte()
        return m

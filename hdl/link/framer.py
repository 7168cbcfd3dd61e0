"""Packets to bytes."""

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.hdl import streams
from eded.hdl.link.protocol import CRC, CRC_BYTES, DELIMITER, ESCAPE, ESCAPED
from eded.hdl.plumbing import Counter, taken

BODIES = streams.of(byte=8, last=1)


class Framer(wiring.Component):
    """Adds the CRC, escapes and delimiters to a packet's header and payload.

    Ports
    -----
    i: A packet's header and payload.
    o: Bytes for the wire.
    """

    i: In(BODIES)  # type: ignore[valid-type]
    o: Out(streams.BYTES)  # type: ignore[valid-type]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        crc, between = CRC.create(), Signal()
        m.submodules.crc = ResetInserter(between)(crc)  # smaller than the core's own `start`
        m.d.comb += [crc.data.eq(self.i.p.byte), crc.valid.eq(taken(self.i))]

        # One byte waits here, so that the output does not follow a change of input.
        byte, full, literal, escaped = Signal(8), Signal(), Signal(), Signal()
        m.d.comb += [self.o.valid.eq(full), self.o.p.eq(byte)]
        with m.If(self.o.ready):
            m.d.sync += [full.eq(0), escaped.eq(0)]
        for plain, stand_in in ESCAPED.items():
            with m.If(full & ~literal & (byte == plain) & escaped):
                m.d.comb += self.o.p.eq(stand_in)
            with m.Elif(full & ~literal & (byte == plain)):
                m.d.comb += self.o.p.eq(ESCAPE)
                m.d.sync += [full.eq(1), escaped.eq(self.o.ready)]

        def put(value: object, *, is_literal: bool = False) -> None:
            m.d.sync += [byte.eq(value), full.eq(1), literal.eq(is_literal)]

        check = Counter(m, CRC_BYTES - 1)
        with m.FSM():
            with m.State("OPEN"):
                m.d.comb += between.eq(1)
                with m.If(self.i.valid & ~full):
                    put(DELIMITER, is_literal=True)
                    m.next = "BODY"
            with m.State("BODY"):
                m.d.comb += self.i.ready.eq(~full)
                with m.If(taken(self.i)):
                    put(self.i.p.byte)
                    with m.If(self.i.p.last):
                        m.next = "CHECK"
            with m.State("CHECK"):
                with m.If(~full):
                    put(crc.crc.word_select(check.value, 8))
                    check.step()
                    with m.If(check.is_last):
                        m.next = "CLOSE"
            with m.State("CLOSE"):
                with m.If(~full):
                    put(DELIMITER, is_literal=True)
                    m.next = "OPEN"
        return m

"""The FT232H's synchronous FIFO mode."""

from amaranth import ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import AsyncFIFO
from amaranth.lib.wiring import In, Out

from eded.hdl import streams

CLOCK_MHZ = 60
_DEPTH = 16
_IN_FLIGHT = 4  # bytes that still arrive after the decision to stop reading

# Active high here; the board's pins invert the three strobes and two flags. Each but `clkout`
# passes a register on that clock, which belongs in its pad.
PINS = {
    "clkout": In(1),
    "rxf": In(1),
    "txe": In(1),
    "data_i": In(8),
    "data_o": Out(8),
    "data_oe": Out(1),
    "rd": Out(1),
    "wr": Out(1),
    "oe": Out(1),
}


class Ft232h(wiring.Component):
    """Reads in bursts, and writes a byte at a time.

    The chip leaves under 8 ns of each clock for pin delays, so every pad must hold a register.
    Whether a transfer took place is therefore known only a clock later. The data sheet asks for
    outputs 7.5 ns before an edge, and gives inputs from 9 ns after one until the next.

    Ports
    -----
    i, o: Bytes to and from the host.
    pins: The chip's synchronous FIFO bus, on the inner side of those registers.
    """

    def __init__(self) -> None:
        pins = Out(wiring.Signature(PINS))
        super().__init__({"i": In(streams.BYTES), "o": Out(streams.BYTES), "pins": pins})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pins = self.pins
        m.domains.usb = usb = ClockDomain(reset_less=True, local=True)
        m.d.comb += usb.clk.eq(pins.clkout)
        m.submodules.inward = inward = AsyncFIFO(
            width=8, depth=_DEPTH, w_domain="usb", r_domain="sync"
        )
        m.submodules.outward = outward = AsyncFIFO(
            width=8, depth=_DEPTH, w_domain="sync", r_domain="usb"
        )
        wiring.connect(m, inward.r_stream, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(self.i), outward.w_stream)

        can_read, can_write = pins.rxf, pins.txe
        reading, was_reading, has_room = Signal(), Signal(), Signal()
        m.d.usb += [
            reading.eq(pins.rd),
            was_reading.eq(reading),
            has_room.eq(inward.w_level < _DEPTH - _IN_FLIGHT),
        ]
        m.d.comb += [
            inward.w_data.eq(pins.data_i),
            inward.w_en.eq(was_reading & can_read),
            pins.data_o.eq(outward.r_data),
        ]
        wants_to_write = outward.r_rdy & can_write

        # What a state asks of the pins is on them during the next.
        with m.FSM(domain="usb"):
            with m.State("IDLE"):  # neither end drives the bus
                with m.If(wants_to_write):
                    m.d.comb += pins.data_oe.eq(1)
                    m.next = "DRIVE"
                with m.Elif(can_read):
                    m.d.comb += pins.oe.eq(1)
                    m.next = "READ"
            with m.State("READ"):
                with m.If(wants_to_write | ~can_read):
                    m.next = "RELEASE"
                with m.Else():
                    m.d.comb += [pins.oe.eq(1), pins.rd.eq(has_room)]
            with m.State("RELEASE"):
                m.next = "IDLE"
            with m.State("DRIVE"):
                m.d.comb += [pins.data_oe.eq(1), pins.wr.eq(1)]
                m.next = "WRITE"
            with m.State("WRITE"):
                m.next = "CHECK"
            with m.State("CHECK"):
                m.d.comb += outward.r_en.eq(can_write)
                m.next = "IDLE"
        return m

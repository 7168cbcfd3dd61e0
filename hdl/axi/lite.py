"""The registers, behind an AXI4-Lite port."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.hdl.axi.registers import ADDRESS_BITS, REGISTERS, WORD_BYTES, Register, Values

OKAY, SLVERR = 0, 2
LITE = wiring.Signature(
    {
        "awaddr": Out(ADDRESS_BITS),
        "awprot": Out(3),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(32),
        "wstrb": Out(WORD_BYTES),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(ADDRESS_BITS),
        "arprot": Out(3),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(32),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)


class RegisterFile(wiring.Component):
    """One write and one read at a time. No output follows an input within a clock.

    `value[name]` is a register's content: stored here if it is "read, write", and otherwise the
    user's to drive. An array's value is its word at `index`, a clock later. `written[name]` pulses
    with the new bits in `word`, and the write is answered once `busy` is low.

    Parameters
    ----------
    reset: Each register's fields at reset.

    Ports
    -----
    bus: AXI4-Lite.
    busy: In. It holds back the answer to a write.
    word, index: Out. The bits last written, and the word of an array that is being read.
    """

    bus: In(LITE)  # type: ignore[valid-type]
    busy: In(1)  # type: ignore[valid-type]
    word: Out(32)  # type: ignore[valid-type]
    index: Out(ADDRESS_BITS - 2)  # type: ignore[valid-type]

    def __init__(self, reset: Values) -> None:
        super().__init__()
        self.value = {
            name: Signal(register.layout, init=reset.get(name), name=name)
            for name, register in REGISTERS.items()
        }
        self.written = {
            name: Signal(name=f"{name}_written")
            for name, register in REGISTERS.items()
            if register.access != "read"
        }

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._writes(m)
        self._reads(m)
        return m

    def _writes(self, m: Module) -> None:
        bus, mask = self.bus, Signal(32)
        strobes = Cat(strobe.replicate(8) for strobe in bus.wstrb)
        m.d.sync += [pulse.eq(0) for pulse in self.written.values()]
        with m.FSM(name="write"):
            with m.State("WAIT"):
                with m.If(bus.awvalid & bus.wvalid):
                    m.next = "TAKE"
            with m.State("TAKE"):
                m.d.comb += [bus.awready.eq(1), bus.wready.eq(1)]
                m.d.sync += [
                    self.word.eq(bus.wdata & strobes),
                    mask.eq(strobes),
                    bus.bresp.eq(SLVERR),
                ]
                for name, pulse in self.written.items():
                    # Part of a word would shift the rest of a model.
                    complete = bus.wstrb.all() if name == "model_data" else 1
                    with m.If(_holds(REGISTERS[name], bus.awaddr[2:]) & complete):
                        m.d.sync += [pulse.eq(1), bus.bresp.eq(OKAY)]
                m.next = "ACT"
            with m.State("ACT"):
                m.next = "FINISH"
            with m.State("FINISH"):
                with m.If(~self.busy):
                    m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.comb += bus.bvalid.eq(1)
                with m.If(bus.bready):
                    m.next = "WAIT"
        for name, pulse in self.written.items():
            if REGISTERS[name].access == "read, write":
                stored = self.value[name].as_value()
                with m.If(pulse):
                    m.d.sync += stored.eq(stored & ~mask | self.word)

    def _reads(self, m: Module) -> None:
        bus = self.bus
        with m.FSM(name="read"):
            with m.State("TAKE"):
                m.d.comb += bus.arready.eq(1)
                with m.If(bus.arvalid):
                    m.d.sync += self.index.eq(bus.araddr[2:])
                    m.next = "FETCH"
            with m.State("FETCH"):
                m.next = "CHOOSE"
            with m.State("CHOOSE"):
                hits = {name: _holds(register, self.index) for name, register in REGISTERS.items()}
                chosen = 0
                for name, hit in hits.items():
                    chosen |= Mux(hit, self.value[name].as_value(), 0)
                m.d.sync += [
                    bus.rdata.eq(chosen),
                    bus.rresp.eq(Mux(Cat(hits.values()).any(), OKAY, SLVERR)),
                ]
                m.next = "ANSWER"
            with m.State("ANSWER"):
                m.d.comb += bus.rvalid.eq(1)
                with m.If(bus.rready):
                    m.next = "TAKE"


def _holds(register: Register, index: Value) -> Value:
    """Whether a word lies in the register. An array is aligned to a power of two."""
    low = (register.words - 1).bit_length()
    return index[low:] == register.offset // WORD_BYTES >> low

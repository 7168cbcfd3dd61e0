"""Counters, pipeline registers and buffers that the cores share."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.memory import Memory, ReadPort, WritePort
from amaranth.lib.wiring import In, Out


def taken(port: stream.Interface) -> Value:
    return port.valid & port.ready


def ram(
    m: Module,
    name: str,
    shape: Any,
    depth: int,
    *,
    init: Sequence[int] = (),
    granularity: int | None = None,
    one_port: bool = False,
) -> tuple[ReadPort, WritePort]:
    """A memory with one read and one write port. No core uses a word read as it is written.

    `one_port` promises that the two share an address and are never enabled together.
    """
    marks = {"no_rw_check": True, "one_port": one_port, "baked": bool(init)}
    attrs = {mark: 1 for mark, applies in marks.items() if applies}
    m.submodules[name] = memory = Memory(shape=shape, depth=depth, init=init, attrs=attrs)
    return memory.read_port(), memory.write_port(granularity=granularity)


def lookup(m: Module, index: Value, table: Sequence[int]) -> Signal:
    """A small table of constants, in logic."""
    entry = Signal(max(8, max(table).bit_length()))
    with m.Switch(index):
        for place, value in enumerate(table):
            with m.Case(place):
                m.d.comb += entry.eq(value)
    return entry


class Counter:
    """Counts from 0 to `last`, which is at most `limit`, and wraps."""

    def __init__(self, m: Module, last: Value | int, limit: int | None = None) -> None:
        self._m = m
        self.value = Signal(range((last if limit is None else limit) + 1), name="count")
        self.is_first = self.value == 0
        self.is_last = self.value == last

    def step(self) -> None:
        self._m.d.sync += self.value.eq(Mux(self.is_last, 0, self.value + 1))

    def restart(self) -> None:
        self._m.d.sync += self.value.eq(0)


class Raster:
    """A position that steps along rows."""

    def __init__(self, m: Module, x: Counter, y: Counter) -> None:
        self._m, self.x, self.y = m, x, y
        self.is_last = x.is_last & y.is_last

    def step(self) -> None:
        self.x.step()
        with self._m.If(self.x.is_last):
            self.y.step()

    def restart(self) -> None:
        self.x.restart()
        self.y.restart()


class PipelineRegisters:
    """Pipeline registers that all move when `advance` is high. Use it outside any `If`."""

    def __init__(self, m: Module, advance: Value | int = 1) -> None:
        self.m, self.advance = m, advance

    @classmethod
    def into(cls, m: Module, output: stream.Interface) -> "PipelineRegisters":
        """Registers that wait while `output` is stalled."""
        advance = Signal()
        m.d.comb += advance.eq(~output.valid | output.ready)
        return cls(m, advance)

    def hold(self, value: Any, when: Value | int = 1, shape: Any = None) -> Any:
        """`value`, one stage later. With `when`, bubbles leave the register as it is."""
        held = Signal(value.shape() if shape is None else shape, reset_less=True, name="held")
        with self.m.If(self.advance & when):
            self.m.d.sync += held.eq(value)
        return held

    def delay(self, value: Any, stages: int) -> Any:
        for _ in range(stages):
            value = self.hold(value)
        return value

    def flags(self, flag: Value, stages: int) -> list[Value]:
        """`flag` at stage 0, 1, … `stages`. Reset clears these, unlike the data beside them."""
        chain = [flag]
        for _ in range(stages):
            chain.append(Signal(name="flag"))
            with self.m.If(self.advance):
                self.m.d.sync += chain[-1].eq(chain[-2])
        return chain


class Skid(wiring.Component):
    """Registers a stream in both directions, at full rate, so that stalls do not ripple back.

    Parameters
    ----------
    signature: That of the stream.

    Ports
    -----
    i, o: The stream, before and after.
    """

    def __init__(self, signature: stream.Signature) -> None:
        super().__init__({"i": In(signature), "o": Out(signature)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        spare, payload = (Signal(len(Value.cast(self.i.p)), reset_less=True) for _ in range(2))
        spare_full = Signal()
        m.d.comb += [self.i.ready.eq(~spare_full), self.o.p.eq(payload)]
        with m.If(~spare_full):
            m.d.sync += spare.eq(self.i.p)
        with m.If(~self.o.valid | self.o.ready):
            m.d.sync += [
                payload.eq(Mux(spare_full, spare, self.i.p)),
                self.o.valid.eq(spare_full | self.i.valid),
                spare_full.eq(0),
            ]
        with m.Elif(self.i.valid):
            m.d.sync += spare_full.eq(1)
        return m


class Queue(wiring.Component):
    """A FIFO with typed streams.

    Parameters
    ----------
    signature: That of the stream.
    depth: The beats that it holds.

    Ports
    -----
    i, o: The stream, before and after.
    """

    def __init__(self, signature: stream.Signature, depth: int) -> None:
        self.depth = depth
        super().__init__({"i": In(signature), "o": Out(signature)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.fifo = fifo = SyncFIFOBuffered(
            width=len(Value.cast(self.i.p)), depth=self.depth
        )
        wiring.connect(m, wiring.flipped(self.i), fifo.w_stream)
        wiring.connect(m, fifo.r_stream, wiring.flipped(self.o))
        return m


def chain(m: Module, source: Any, sink: Any, **cores: Elaboratable) -> None:
    """Join the cores, in order, from `source` to `sink`."""
    for name, core in cores.items():
        m.submodules[name] = core
        wiring.connect(m, source, core.i)
        source = core.o
    wiring.connect(m, source, sink)


def shifted_in(register: Value | data.View, word: Value | data.View) -> Value:
    """The register with `word` pushed in at the top, so that the first word ends up lowest."""
    return Cat(register, word)[len(Value.cast(word)) :]

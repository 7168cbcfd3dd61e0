"""The simulator's C++ writer, against Amaranth's own simulator."""

import ctypes
import random

import numpy as np
import pytest
from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from eded.sim.compiler import load_exact
from eded.sim.cxx import convert
from tests.hdl.test_verilog import BITS, OUTPUTS, Tangle

HARNESS = """
#include "design.cc"
extern "C" __attribute__((visibility("default"))) void run(const u64 *in, u64 *out, int count) {
    Top top;
    for (top.clock = 1; count--; out += sizeof top.o / sizeof *out) {
        top.i = *in++;
        top.step();
        std::memcpy(out, top.o, sizeof top.o);
    }
}
"""


class Tangles(wiring.Component):
    """Each feeds the next, so that one wakes another."""

    clock: In(1)
    i: In(BITS)
    o: Out(4 * 12 * OUTPUTS)

    def elaborate(self, platform):
        m, word = Module(), self.i
        for seed in range(4):
            m.submodules[f"tangle{seed}"] = tangle = Tangle(seed)
            m.d.comb += [tangle.clock.eq(self.clock), tangle.i.eq(word)]
            m.d.comb += self.o.word_select(seed, len(tangle.o)).eq(tangle.o)
            word = self.i ^ tangle.o[BITS : 2 * BITS] if seed % 2 else self.i
        return m


class Store(wiring.Component):
    """A write changes no register, and only the read after it shows that anything happened."""

    clock: In(1)
    i: In(BITS)
    o: Out(160)

    def elaborate(self, platform):
        m = Module()
        m.domains.sync = sync = ClockDomain(reset_less=True)
        m.submodules.inner = inner = Module()
        inner.submodules.memory = memory = Memory(shape=80, depth=4, init=[0, 1 << 79])
        read, write = memory.read_port(), memory.write_port(granularity=40)
        wide, enable = Signal(150), Signal(2)
        with inner.If(self.i[4]):
            inner.d.sync += wide.eq(wide >> 70 | read.data << 70)
        inner.d.sync += enable.eq(self.i[2:4])
        m.d.comb += [
            sync.clk.eq(self.clock),
            read.addr.eq(self.i[:2]),
            write.addr.eq(self.i[:2]),
            write.data.eq(self.i[5:].replicate(5)),
            write.en.eq(enable),
            self.o.eq(Cat(read.data, wide.bit_select(self.i[5:13], 79), wide == read.data)),
        ]
        return m


@pytest.mark.parametrize("kind", [Tangles, Store])
def test_logic_behaves_as_amaranth_says_while_its_inputs_change_and_rest(kind, tmp_path):
    rng, inputs = random.Random(0), []
    for _ in range(120):
        word = rng.getrandbits(BITS)
        if inputs and rng.random() < 0.5:
            word = inputs[-1] ^ 1 << rng.randrange(BITS)
        inputs += [word] * rng.choice([1, 1, 2, 6])
    design, wanted = kind(), []

    async def bench(context):
        for word in inputs:
            context.set(design.i, word)
            wanted.append(context.get(design.o))
            context.set(design.clock, 1)
            context.set(design.clock, 0)

    simulator = Simulator(design)
    simulator.add_testbench(bench)
    simulator.run()
    (harness := tmp_path / "harness.cc").write_text(HARNESS)
    given = np.array(inputs, np.uint64)
    got = np.zeros((len(inputs), -(-len(design.o) // 64)), "<u8")
    pointers = (ctypes.c_void_p(array.ctypes.data) for array in (given, got))
    load_exact(kind(), harness).run(*pointers, len(inputs))
    for clock, (words, word) in enumerate(zip(got, wanted, strict=True)):
        assert hex(int.from_bytes(words.tobytes(), "little")) == hex(word), f"clock {clock}"


def test_what_it_cannot_simulate_is_refused():
    class Wide(wiring.Component):
        i: In(65)
        o: Out(66)

        def elaborate(self, platform):
            m = Module()
            m.d.comb += self.o.eq(self.i + 1)
            return m

    with pytest.raises(NotImplementedError, match="66 bits"):
        convert(Wide())

"""The exported Verilog's writer, against Amaranth's own simulator on random logic."""

import random
import subprocess

import pytest
from amaranth import Array, Cat, ClockDomain, Const, Module, Mux, Shape, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from eded.hdl.verilog import convert

BITS, OUTPUTS, CLOCKS = 24, 20, 40
OPERATIONS = [
    *(lambda a, b, _, f=f: getattr(a, f"__{f}__")(b) for f in ["add", "sub", "mul", "and", "or"]),
    *(lambda a, b, _, f=f: getattr(a, f"__{f}__")(b) for f in ["xor", "eq", "ne", "lt", "le"]),
    *(lambda a, b, _, f=f: getattr(a, f"__{f}__")(b) for f in ["gt", "ge"]),
    *(lambda a, *_, f=f: getattr(a, f)() for f in ["__neg__", "__invert__", "__abs__", "any"]),
    *(lambda a, *_, f=f: getattr(a, f)() for f in ["all", "xor", "as_signed", "as_unsigned"]),
    lambda a, b, _: a << b[:2],
    lambda a, b, _: a >> b[:3],
    lambda a, *_: a << 2,
    lambda a, *_: a >> 3,
    lambda a, *_: a % 4,
    lambda a, *_: a[len(a) // 2 :],
    lambda a, b, _: Cat(a, b, b),
    # Past the end of a signed value, Amaranth's two evaluators differ from each other.
    lambda a, b, _: a.as_unsigned().word_select(b[:2], 3),
    lambda a, b, c: Mux(a, b, c),
    lambda a, b, c: Array([a, b])[c[0]].as_value(),
]


class Tangle(wiring.Component):
    def __init__(self, seed):
        self.seed = seed
        super().__init__({"clock": In(1), "i": In(BITS), "o": Out(12 * OUTPUTS)})

    def elaborate(self, platform):
        m, rng = Module(), random.Random(self.seed)
        m.domains.sync = sync = ClockDomain()
        m.d.comb += [sync.clk.eq(self.clock), sync.rst.eq(self.i[:4] == 0)]
        known = [self.i[n : n + 5] for n in range(4, 20, 3)]
        known += [value.as_signed() for value in known] + [Const(-3), Const(0), Const(21)]

        def value(depth=2):
            if not depth:
                return rng.choice(known)
            made = rng.choice(OPERATIONS)(*(value(rng.randrange(depth)) for _ in range(3)))
            known.extend([made] if depth == 1 and len(made) < 8 and rng.random() < 0.1 else [])
            return made

        def assign(domain, targets, depth=2):
            kind = rng.randrange(4) if depth else 0
            if kind < 2:
                domain += rng.choice(targets).eq(value(3))
            elif kind == 2:
                for branch in (lambda: m.If(value().any()), lambda: m.Elif(value()[0]), m.Else):
                    with branch():
                        assign(domain, targets, depth - 1)
            else:
                with m.Switch(Cat(value(), value(), value())[:3].as_unsigned()):
                    for patterns in rng.choice([[(1, 2), (5,)], [("1-0",), (4, 3), ("---",)]]):
                        with m.Case(*patterns):
                            assign(domain, targets, depth - 1)

        for place in range(OUTPUTS):
            m.submodules[f"part{place}"] = Module()  # an empty one is left out
            layout = data.StructLayout({"low": 1, "end": Shape(11, place % 2 == 1)})
            result = Signal(layout, init={"low": place // 2 % 2, "end": place})
            whole, domain = result.as_value(), rng.choice([m.d.comb, m.d.sync])
            for _ in range(2):
                assign(domain, [whole, result.end, result.low, Cat(whole[7:], whole[:3])])
            m.d.comb += self.o.word_select(place, 12).eq(result)
            known.append(result.end)
        return m


@pytest.mark.parametrize("seed", range(6))
def test_random_logic_behaves_as_amaranth_says(seed, tmp_path):
    inputs = [random.Random(clock).getrandbits(BITS) for clock in range(CLOCKS)]
    design, wanted = Tangle(seed), []

    async def bench(context):
        for word in inputs:
            context.set(design.i, word)
            context.set(design.clock, 1)
            context.set(design.clock, 0)
            wanted.append(context.get(design.o))

    simulator = Simulator(design)
    simulator.add_testbench(bench)
    simulator.run()
    steps = (f'i = {word}; #1 clock = 1; #1 clock = 0; $display("%h", o);' for word in inputs)
    (tmp_path / "top.v").write_text(
        f"""{convert(Tangle(seed), "tangle")}
        module bench;
          reg clock = 0; reg [{BITS - 1}:0] i; wire [{len(design.o) - 1}:0] o;
          tangle dut(.clock(clock), .i(i), .o(o));
          initial begin {" ".join(steps)} end
        endmodule"""
    )
    subprocess.run(["iverilog", "-g2005", "top.v"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, timeout=60)
    for clock, (line, word) in enumerate(zip(printed.split(), wanted, strict=True)):
        assert line.decode() == f"{word:0{3 * OUTPUTS}x}", f"clock {clock}"

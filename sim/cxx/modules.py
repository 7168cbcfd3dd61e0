"""A netlist's registers and memories as C++, with a function for each module.

Most of the recogniser waits for motion most of the time, so a module whose inputs and state have
stopped changing is skipped until an input changes.
"""

from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from amaranth.hdl import Fragment, Value, _ir
from amaranth.hdl import _nir as nir
from amaranth.lib import wiring

from eded.sim.cxx.logic import (
    REGISTERS,
    WORD_BITS,
    Nets,
    Scope,
    Word,
    Words,
    assignments,
    literal,
    ones,
)

Condition = tuple[nir.Net, ...]  # all of which must be 1

_PRELUDE = """\
#include <cstdint>
#include <cstring>

using u64 = uint64_t;

// The last two words are what lies beyond the value.
template <size_t N> inline u64 bits_from(const u64 (&words)[N], u64 place) {
    u64 word = place / 64 < N - 2 ? place / 64 : N - 2;
    return words[word] >> place % 64 | words[word + 1] << 1 << (63 - place % 64);
}

// One clock with no change may still have written a word that the next reads, so it takes two.
template <class Module, class Tick> inline void advance(Module &module, Tick tick) {
    if (!module.woken && module.calm == 2)
        return;
    decltype(module.state) old;
    std::memcpy(&old, &module.state, sizeof old);
    tick(old);
    bool changed = module.woken || std::memcmp(&old, &module.state, sizeof old);
    module.calm = changed ? 0 : module.calm + 1;
    module.woken = 0;
}
"""


def convert(design: wiring.Component) -> str:
    """A struct `Top`, with a member for each port, such as `i__valid`, and a function `step`.

    A step is a rising edge on each clock whose port is 1. It leaves in the outputs their levels
    from just before that edge. A port of more than 64 bits is an array, lowest word first.
    """
    netlist = _netlist(design)
    words, clocked = Words(netlist), defaultdict(list)
    for index, cell in enumerate(netlist.cells):
        if isinstance(cell, (*REGISTERS, nir.SyncWritePort, nir.Memory)):
            clocked[cell.module_idx].append(index)

    modules = [_Module(words, number, cells) for number, cells in clocked.items()]
    top = Scope(words)
    members = [_port(name, bits) for name, (_, bits) in netlist.top.ports_i.items()]
    for name, nets in netlist.top.ports_o.items():
        members.append(_port(name, len(nets)))
        for place, value in enumerate(top.values(nets)):
            top.lines.append(f"{name}{f'[{place}]' * (len(nets) > WORD_BITS)} = {value};")
    members += _pass_inputs(top, modules)
    members += [line for module in modules for line in module.definition()]
    edges = [module.advance(top) for module in modules]
    step = ["void step() {", *top.lines, *edges, "}"]
    return "\n".join([_PRELUDE, "struct Top {", *members, *step, "};\n"])


def _pass_inputs(top: Scope, modules: list["_Module"]) -> list[str]:
    """Work out all that passes between modules, so that each can then change in place.

    Returns the members that hold it.
    """
    readers, groups = defaultdict(list), defaultdict(list)
    for module in modules:
        for word in module.scope.inputs:
            readers[word].append(module)
    for word in readers:
        (cone := Scope(top.words)).word(word, ones(word.bits))
        groups[() if cone.reads_ports else tuple(sorted(cone.sources))].append(word)
    for sources, group in sorted(groups.items()):
        stirring = " | ".join(f"!m{source}.calm" for source in sources)
        with top.branch(stirring) if sources else nullcontext():
            for word in group:
                new = top.word(word, ones(word.bits))
                change = top.bind(f"{word.name} ^ {new}")
                # One that many read is a reset or a setting, which hardly ever changes.
                with top.branch(change) if len(readers[word]) > 2 else nullcontext():
                    top.lines.append(f"{word.name} = {new};")
                    top.lines += [module.wake(word, change) for module in readers[word]]
    return [f"{_type(word.bits)} {word.name} = 0;" for word in readers]


class _Module:
    def __init__(self, words: Words, number: int, cells: list[int]) -> None:
        self.name, self.words, self.scope = f"m{number}", words, Scope(words, number)
        self.registers: list[str] = []
        self.memories: list[str] = []
        found = {index: words.cells[index] for index in cells}
        edged = [cell for cell in found.values() if not isinstance(cell, nir.Memory)]
        if any(cell.clk_edge != "pos" or cell.clk.cell for cell in edged):
            raise NotImplementedError("only the rising edges of ports can be simulated")
        resets = {cell.arst for cell in edged if isinstance(cell, nir.FlipFlop) and cell.arst}
        self.triggers = sorted({cell.clk for cell in edged} | resets)

        # Registers share a branch for each condition. Their choices are lined up from the last,
        # which is usually the reset, so that each register's stay in order.
        stores: defaultdict[tuple[int, Condition], list[tuple[Word, Nets]]] = defaultdict(list)
        for index, cell in found.items():
            if isinstance(cell, nir.FlipFlop):
                for word in words.of(index):
                    self._register(word, cell.init)
                    for rank, (condition, nets) in enumerate(reversed(self._choices(cell, word))):
                        stores[rank, condition].append((word, nets))
        for rank, condition in sorted(stores, key=lambda key: -key[0]):
            with self._when(condition):
                for word, nets in stores[rank, condition]:
                    self._store(word, self.scope.value(nets))
        # A read gives the word as it was before a write on the same edge.
        for kind, add in [
            (nir.Memory, self._memory),
            (nir.SyncReadPort, self._read),
            (nir.SyncWritePort, self._write),
        ]:
            for index, cell in found.items():
                if isinstance(cell, kind):
                    add(index, cell)

    def definition(self) -> list[str]:
        name, inputs = self.name, self.scope.inputs
        words = [f"{_type(word.bits)} {word.name} = 0;" for word in inputs]
        return [
            *("struct {", "struct {", *self.registers, "} state;", "u64 woken = 1, calm = 0;"),
            *("struct {", *words, "} heard;", f"}} {name};", *self.memories),
            f"__attribute__((noinline)) void tick_{name}(",
            f"const decltype({name}.state) &__restrict old) {{",
            *(f"{name}.heard = {{}};", *self.scope.lines, "}"),
        ]

    def wake(self, word: Word, change: str) -> str:
        used = literal(self.scope.inputs[word])
        heard = "" if word in self.scope.always_heard else f" & {self.name}.heard.{word.name}"
        return f"{self.name}.woken |= {change} & {used}{heard};"

    def advance(self, top: Scope) -> str:
        name = self.name
        tick = f"[this](auto &old) {{ tick_{name}(old); }}"
        return f"if ({top.value(self.triggers)}) advance({name}, {tick});"

    def _edge(self, cell: Any) -> Condition:
        return (cell.clk,) if len(self.triggers) > 1 else ()

    def _when(self, condition: Condition) -> AbstractContextManager[None]:
        tests = [self.scope.value([net]) for net in condition]
        return self.scope.branch(" & ".join(tests)) if tests else nullcontext()

    def _choices(self, cell: nir.FlipFlop, word: Word) -> list[tuple[Condition, Nets]]:
        """When a register's word is set, and to what. The last that holds wins."""
        data, edge = word.of(cell.data), self._edge(cell)
        choices = [(edge, data)]
        if data[0].is_cell:
            driver, source = self.words.cells[data[0].cell], self.words.holding(data[0])
            if isinstance(driver, nir.AssignmentList) and data == source.nets:
                default = source.of(driver.default)
                choices = [] if default == word.nets else [(edge, default)]
                choices += [((*edge, when), nets) for when, nets in assignments(driver, source)]
        if cell.arst:
            choices.append(((cell.arst,), nir.Value.from_const(cell.init >> word.start, word.bits)))
        return choices

    def _register(self, word: Word, init: int) -> None:
        start = literal(init >> word.start & ones(word.bits))
        self.registers.append(f"{_type(word.bits)} {word.name} = {start};")

    def _store(self, word: Word, value: str) -> None:
        self.scope.lines.append(f"{self.name}.state.{word.name} = {value};")

    def _memory(self, index: int, cell: nir.Memory) -> None:
        starts = range(0, cell.width, WORD_BITS)
        rows = cell.init if any(cell.init) else ()
        init = ",".join(f"{row >> at & ones(WORD_BITS):#x}" for row in rows for at in starts)
        shape = f"[{cell.depth}][{len(starts)}]"
        self.memories.append(f"{_type(cell.width)} memory{index}{shape} = {{{init}}};")

    def _read(self, index: int, cell: nir.SyncReadPort) -> None:
        if cell.transparent_for:
            raise NotImplementedError("a transparent read port cannot be simulated")
        with self._when((*self._edge(cell), cell.en)):
            inside, address = self._address(cell)
            for place, word in enumerate(self.words.of(index)):
                self._register(word, 0)
                self._store(word, f"{inside} ? memory{cell.memory}[{address}][{place}] : 0")

    def _write(self, _: int, cell: nir.SyncWritePort) -> None:
        masks = self.scope.values(cell.en)
        with self._when(self._edge(cell)), self.scope.branch(" | ".join(masks)):
            (inside, address), data = self._address(cell), self.scope.values(cell.data)
            for place, (mask, new) in enumerate(zip(masks, data, strict=True)):
                stored = f"memory{cell.memory}[{address}][{place}]"
                merged = f"({stored} & ~{mask}) | ({new} & {mask})"
                self.scope.lines.append(f"if ({inside}) {stored} = {merged};")

    def _address(self, port: Any) -> tuple[str, str]:
        """Whether the address is in the memory, and the address."""
        address = self.scope.value(port.addr)
        return f"{address} < {self.words.cells[port.memory].depth}", address


def _netlist(design: wiring.Component) -> nir.Netlist:
    ways = {wiring.In: _ir.PortDirection.Input, wiring.Out: _ir.PortDirection.Output}
    ports = {
        "__".join(map(str, path)): (Value.cast(value), ways[member.flow])
        for path, member, value in design.signature.flatten(design)
    }
    return _ir.build_netlist(Fragment.get(design, None), ports)


def _port(name: str, bits: int) -> str:
    return f"u64 {name}{f'[{-(-bits // WORD_BITS)}]' * (bits > WORD_BITS)} = {{}};"


def _type(bits: int) -> str:
    return f"uint{next((size for size in (8, 16, 32) if bits <= size), WORD_BITS)}_t"

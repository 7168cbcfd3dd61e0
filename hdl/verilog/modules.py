"""The modules of a design. Only what bears on the top's outputs is written."""

import re
import textwrap
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from amaranth import ClockDomain, Const, Fragment, Signal, Value
from amaranth.hdl import MemoryInstance
from amaranth.lib import wiring

from eded.hdl.verilog import statements
from eded.hdl.verilog.expressions import Expressions, Text, concatenate, literal, select
from eded.hdl.verilog.memories import memory_lines, port_names
from eded.hdl.verilog.names import Namespace, fragment_of
from eded.hdl.verilog.statements import Assignment, Net, Nets, Step, only

# What Amaranth and the plumbing call a signal when they cannot tell its name.
_NAMELESS = re.compile(r"|\$.*|held|flag|count|signal|entry")


def convert(top: wiring.Component, name: str) -> str:
    """Verilog-2005. Every module's name starts with `name`, so that designs can share a project.

    The design makes its own `sync` domains, and has no other.
    """
    design = Design(top, name)
    while design.pending:
        net = design.pending.popleft()
        design.drivers[net].drive(net)
    return "\n".join(module.text() for module in design.modules if module.ports)


class Design:
    def __init__(self, top: wiring.Component, name: str) -> None:
        fragment, self.variables = fragment_of(top)
        self.nets = Nets()
        self.modules: list[Module] = []
        self.drivers: dict[Net, Module] = {}
        self.owners: dict[int, tuple[Module, str]] = {}  # of each port's signal, by its id
        self.pending: deque[Net] = deque()
        self.live: set[Net] = set()
        self.inputs: set[Net] = set()
        root = Module(self, fragment, None, "")
        root.name, labels, space = name, [module.label for module in self.modules], Namespace()
        for module in self.modules[1:]:
            path = module.lineage[-2 if labels.count(module.label) > 1 else -1 :]
            module.name = f"{name}_{space.take('_'.join(part.label for part in path))}"
        ports = [(m.flow, Value.cast(value)) for _, m, value in top.signature.flatten(top)]
        for flow, signal in ports:
            for net in self.nets.of(signal):
                root.ports[net] = "input" if flow == wiring.In else "output"
                self.inputs |= {net} if flow == wiring.In else set()
                self.read(net, root)

    def read(self, net: Net, reader: "Module") -> str:
        """The net's name in `reader`, once it has ports all the way from its driver."""
        name = reader.name_of(net)
        driver = self.modules[0] if net in self.inputs else self.drivers.get(net)
        if driver is None:
            reader.constants[net] = None
            return name
        for module in driver.lineage + reader.lineage:
            if (module in driver.lineage) != (module in reader.lineage):
                module.ports[net] = "output" if module in driver.lineage else "input"
                for side in module.lineage[-2:]:
                    side.name_of(net)
        if net not in self.live and net not in self.inputs:
            self.live.add(net)
            self.pending.append(net)
        return name

    def variable(self, value: Value) -> str:
        own = "" if _NAMELESS.fullmatch(name := getattr(value, "name", "")) else name
        return own or self.variables.get(id(value), ("",))[0]


class Module:
    def __init__(
        self, design: Design, fragment: Fragment, parent: "Module | None", label: str
    ) -> None:
        self.design, self.label = design, label
        self.lineage: list[Module] = [*(parent.lineage if parent else ()), self]
        self.domain: ClockDomain = fragment.domains.get("sync", parent and parent.domain)
        self.name = ""  # given once all the modules are known
        self.ports: dict[Net, str] = {}
        self.constants: dict[Net, None] = {}
        self.expressions = Expressions(self)
        self._space = Namespace(*([label] if parent else []))
        self._names: dict[Net, str] = {}
        self._stems: dict[Net, str] = {}
        self._wires: dict[int, tuple[str, Value]] = {}
        self._states: dict[tuple[int, int], tuple[str, Text]] = {}
        self._assigns: list[tuple[int, str]] = []
        self._memory_lines: dict[int, tuple[list[str], list[str]]] = {}
        self._subject, self._place = "", 0  # the net being driven: its stem, and where it comes
        design.modules.append(self)

        component = next((o for o in fragment.origins or () if hasattr(o, "signature")), None)
        self._summary = (type(component).__doc__ or "").strip().split("\n")[0] if component else ""
        for path, _, value in component.signature.flatten(component) if component else ():
            design.owners[id(Value.cast(value))] = self, "_".join(map(str, path))
        if unknown := set(fragment.statements) - {"comb", "sync"}:
            raise NotImplementedError(f"the domains {unknown}")
        self._sync = design.nets.steps(fragment.statements.get("sync", ()))
        self._registers = dict.fromkeys(step.net for step in statements.assignments(self._sync))
        self._count_uses(self._sync)
        self._values = self._fold(design.nets.steps(fragment.statements.get("comb", ())))

        self._memories: dict[Net, tuple[str, MemoryInstance]] = {}
        self._children: list[tuple[str, Module]] = []
        for child, name, _ in fragment.subfragments:
            instance = self._space.take(name or "part")
            if not isinstance(child, MemoryInstance):
                self._children.append((instance, Module(design, child, self, name or instance)))
                continue
            design.variables.update({id(v): (n, v) for n, v in port_names(name or instance, child)})
            for port in child._read_ports:
                self._memories |= dict.fromkeys(design.nets.of(port._data), (instance, child))
        self._order = {net: n for n, net in enumerate([*self._values, *self._registers])}
        for net in [*self._values, *self._registers, *self._memories]:
            if net in design.drivers:
                raise NotImplementedError(f"two drivers for parts of {net.signal!r}")
            design.drivers[net] = self

    def _count_uses(self, steps: list[Step]) -> None:
        for step in steps:
            if isinstance(step, Assignment):
                self.expressions.used(step.value)
                continue
            for test, branch in step.branches:
                self._count_uses(branch)
                if test is not None:
                    self.expressions.used(test)

    def _fold(self, steps: list[Step]) -> dict[Net, list[tuple[int, int, Value]]]:
        """No `always @*`, which SystemVerilog would not run until one of its inputs changed."""
        values: dict[Net, list[tuple[int, int, Value]]] = {}
        for net in dict.fromkeys(step.net for step in statements.assignments(steps)):
            own, values[net] = only(steps, {net}), []
            cuts = {cut for step in statements.assignments(own) for cut in (step.start, step.stop)}
            for start, stop in pairwise(sorted({0, net.width, *cuts})):
                value = statements.as_value(own, start, stop, Const(net.init >> start))
                values[net].append((start, stop, value))
                self.expressions.used(value)
        return values

    def name_of(self, net: Net) -> str:
        if net not in self._names:
            owner, stem = self.design.owners.get(id(net.signal), (self, ""))
            if stem and owner is not self:
                stem = f"{owner.label}_{stem}"
            stem = stem or self.design.variable(net.signal)
            self._stems[net] = (stem or self._subject).removeprefix("fsm_")
            if net.field:
                self._stems[net] = f"{self._stems[net].removesuffix('_payload')}_{net.field}"
            self._names[net] = self._space.take(self._stems[net], numbered=not stem)
        return self._names[net]

    def signal(self, signal: Signal, start: int, stop: int) -> Text:
        places = self.design.nets.places(signal, start, stop)
        return concatenate([select(self.design.read(n, self), n.width, *at) for n, *at in places])

    def has_name(self, value: Value) -> bool:
        return id(value) in self.design.variables

    def wire(self, value: Value) -> str:
        if id(value) not in self._wires:
            own, outer = self.design.variable(value), self._subject
            self._subject = own or outer
            name = self._space.take(self._subject, numbered=not own)
            self._wires[id(value)] = name, value
            self._assign(Text(name), self.expressions.definition(value))
            self._subject = outer
        return self._wires[id(value)][0]

    def state(self, signal: Value, value: Value) -> Text | None:
        """The constant's name, if the signal is a state machine's."""
        is_state = isinstance(signal, Signal) and signal.name.endswith("_state") and signal.decoder
        if not (is_state and len(signal) and isinstance(value, Const)):
            return None
        if (key := (id(signal), value.value)) not in self._states:
            machine = signal.name.removesuffix("_state").removeprefix("fsm")
            name = f"{machine}_{signal.decoder(value.value).partition('/')[0]}".upper()
            self._states[key] = self._space.take(name), literal(value.value, len(signal))
        return Text(self._states[key][0])

    def drive(self, net: Net) -> None:
        name = self.name_of(net)
        self._subject, self._place = self._stems[net], self._order.get(net, 0)
        if net in self._values:
            parts = [self.expressions.bits(v, 0, high - low) for low, high, v in self._values[net]]
            self._assign(Text(name), concatenate(parts))
            return
        self.expressions.whole(self.domain.clk)
        if net in self._registers:
            self._clocked([net])  # for the nets that it reads
        elif id((memory := self._memories[net])[1]) not in self._memory_lines:
            self._memory_lines[id(memory[1])] = memory_lines(*memory, self.expressions)

    def _assign(self, target: Text, source: Text) -> None:
        self._assigns.append((self._place, f"assign {target} = {source.text};"))

    def _clocked(self, nets: list[Net]) -> list[str]:
        resets: list[Step] = [
            Assignment(net, 0, net.width, Const(net.init))
            for net in nets
            if not net.signal.reset_less and self.domain.rst is not None
        ]
        reset = [statements.Choice([(self.domain.rst, resets)], True)] if resets else []
        return list(self._lines([*only(self._sync, set(nets)), *reset]))

    def _lines(self, steps: list[Step]) -> Iterator[str]:
        for step in steps:
            if isinstance(step, Assignment):
                target = select(self.name_of(step.net), step.net.width, step.start, step.stop)
                source = self.state(step.net.signal, step.value)
                source = source or self.expressions.bits(step.value, 0, step.stop - step.start)
                yield f"{target} <= {source.text};"
                continue
            for number, (test, branch) in enumerate(step.branches):
                words = ["end else"] if number else []
                words += [] if test is None else [f"if ({self.expressions.whole(test).text})"]
                if len(step.branches) == len(branch) == 1 and isinstance(branch[0], Assignment):
                    yield " ".join([*words, *self._lines(branch)])
                    break
                yield " ".join([*words, "begin"])
                yield from _indented(list(self._lines(branch)))
                if test is None or number == len(step.branches) - 1:
                    yield "end"
                    break

    def text(self) -> str:
        clocked = self._clocked([net for net in self._registers if net in self.design.live])
        clocked += [line for _, lines in self._memory_lines.values() for line in lines]
        if clocked:
            clock = self.expressions.whole(self.domain.clk)
            clocked = [f"always @(posedge {clock}) begin", *_indented(clocked), "end"]
        ports = sorted(self.ports, key=self._port_order) if self.label else self.ports
        constants = [
            f"assign {self._names[n]} = {literal(n.init, n.width)};" for n in self.constants
        ]
        sections = [
            [f"localparam {name} = {number};" for name, number in self._states.values()],
            [
                *sorted(f"{self._declare(net)};" for net in self._names if net not in self.ports),
                *(f"wire {_range(len(value))}{name};" for name, value in self._wires.values()),
            ],
            *(lines for lines, _ in self._memory_lines.values()),
            constants + [line for _, line in sorted(self._assigns, key=lambda pair: pair[0])],
            clocked,
            *(self._instance(name, child) for name, child in self._children if child.ports),
        ]
        lines = [
            *([f"// {self._summary.replace('×', 'x')}"] if self._summary else []),
            f"module {self.name} (",
            *_listed([f"{self.ports[net]} {self._declare(net)}" for net in ports]),
            ");",
            *(line for section in sections if section for line in [*_indented(section), ""]),
            "endmodule",
        ]
        return "".join(f"{_wrapped(line)}\n" for line in lines)

    def _port_order(self, net: Net) -> tuple[bool, str]:
        return self._names[net] not in ("clk", "rst"), self._names[net]

    def _declare(self, net: Net) -> str:
        name = f"{_range(net.width)}{self._names[net]}"
        if net in self._registers:
            return f"reg {name} = {literal(net.init, net.width)}"
        return f"{'reg' if net in self._memories else 'wire'} {name}"

    def _instance(self, name: str, child: "Module") -> list[str]:
        nets = sorted(child.ports, key=child._port_order)
        links = [f".{child.name_of(net)}({self._names[net]})" for net in nets]
        return [f"{child.name} {name} (", *_listed(links), ");"]


def _range(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _listed(items: list[str]) -> list[str]:
    return _indented([f"{item}," for item in items[:-1]] + items[-1:])


def _wrapped(line: str) -> str:
    if len(line) <= 100 or line.startswith("//"):
        return line
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.fill(
        line, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )

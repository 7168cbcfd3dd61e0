"""A netlist's combinational cells as C++, in words of up to 64 bits."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from amaranth.hdl import _nir as nir

WORD_BITS = 64
REGISTERS = nir.FlipFlop, nir.SyncReadPort
_BITWISE = "~", "&", "|", "^", "m"
_ZERO = nir.Net.from_const(0)
_SHIFTS = "<<", "u>>", "s>>"

Nets = Sequence[nir.Net]


class Word(NamedTuple):
    """Neighbouring output bits of one cell, which one C++ variable holds."""

    cell: int
    start: int
    stop: int

    @property
    def name(self) -> str:
        return f"w{self.cell}_{self.start}"

    @property
    def bits(self) -> int:
        return self.stop - self.start

    @property
    def nets(self) -> Nets:
        return nir.Value(nir.Net.from_cell(self.cell, bit) for bit in range(self.start, self.stop))

    def of(self, nets: Nets) -> Nets:
        return nets[self.start : self.stop]


class Words:
    """Cuts each cell's output into words."""

    def __init__(self, netlist: nir.Netlist) -> None:
        self.cells = netlist.cells
        self.cuts = cache(self._cuts)

    def of(self, cell: int) -> list[Word]:
        return [Word(cell, *ends) for ends in pairwise(self.cuts(cell))]

    def holding(self, net: nir.Net) -> Word:
        cuts = self.cuts(net.cell)
        place = bisect_right(cuts, net.bit)
        return Word(net.cell, cuts[place - 1], cuts[place])

    def _cuts(self, index: int) -> list[int]:
        cell = self.cells[index]
        if isinstance(cell, nir.Top):
            spans = list(cell.ports_i.values())
        elif isinstance(cell, nir.PriorityMatch):
            spans = [(bit, 1) for bit in range(len(cell.inputs))]
        elif isinstance(cell, nir.AssignmentList):  # so that each sets a whole word or none of it
            spans = [(0, len(cell.default))]
            spans += [(one.start, len(one.value)) for one in cell.assignments]
        elif isinstance(cell, nir.FlipFlop) and self._is_assigned(cell.data):
            return self.cuts(cell.data[0].cell)
        else:
            spans = [(0, len(cell.output_nets(index)))]
        cuts = {cut for start, bits in spans for cut in range(start, start + bits, WORD_BITS)}
        return sorted(cuts | {start + bits for start, bits in spans})

    def _is_assigned(self, nets: Nets) -> bool:
        """Whether they are the whole output of an `AssignmentList`."""
        if not nets or not nets[0].is_cell:
            return False
        index, driver = nets[0].cell, self.cells[nets[0].cell]
        is_list = isinstance(driver, nir.AssignmentList)
        return is_list and nets == Word(index, 0, len(driver.default)).nets


class Scope:
    """The body of one C++ function, which works out each word when it is first asked for.

    In the scope of a `module`, its registers come from `old`, and the words of other modules are
    its `inputs`. A branch notes in `heard` each input that it reads.
    """

    def __init__(self, words: Words, module: int | None = None) -> None:
        self.words, self.module = words, module
        self.lines: list[str] = []
        self.inputs: dict[Word, int] = {}  # the bits of each that are used
        self.always_heard: set[Word] = set()
        self.sources: set[int] = set()  # the modules whose registers it reads
        self.reads_ports = False
        self._names: dict[Word | str, str] = {}
        self._in_branch = False

    @contextmanager
    def branch(self, condition: str) -> Iterator[None]:
        """What is first asked for in here is worked out only if `condition` holds."""
        self.lines.append(f"if ({condition}) {{")
        outer = self._names, self._in_branch
        self._names, self._in_branch = dict(self._names), True
        yield
        self._names, self._in_branch = outer
        self.lines.append("}")

    def bind(self, expression: str) -> str:
        """A constant that keeps the value which `expression` has now."""
        if expression.isidentifier() and expression[1:].isdigit():
            return expression
        if expression not in self._names:
            self._names[expression] = f"t{len(self.lines)}"
            self.lines.append(f"const u64 {self._names[expression]} = {expression};")
        return self._names[expression]

    def value(self, nets: Nets) -> str:
        if len(nets) > WORD_BITS:
            raise NotImplementedError(f"arithmetic on {len(nets)} bits cannot be simulated")
        constant = sum(net.const << place for place, net in enumerate(nets) if net.is_const)
        terms = [f"{term} << {place}" if place else term for place, term in self._runs(nets)]
        if not terms:
            return literal(constant)
        return self.bind(" | ".join(terms + [literal(constant)] * bool(constant)))

    def values(self, nets: Nets) -> list[str]:
        return [self.value(nets[at : at + WORD_BITS]) for at in range(0, len(nets), WORD_BITS)]

    def word(self, word: Word, used: int) -> str:
        cell = self.words.cells[word.cell]
        if self.module is not None and (cell.module_idx != self.module or not word.cell):
            self.inputs[word] = self.inputs.get(word, 0) | used
            if not self._in_branch:
                self.always_heard.add(word)
            elif word not in self.always_heard:
                self.lines.append(f"m{self.module}.heard.{word.name} = -1;")
            return self.bind(word.name)
        if word not in self._names:
            self._names[word] = self.bind(self._output(cell, word))
        return self._names[word]

    def _runs(self, nets: Nets) -> Iterator[tuple[int, str]]:
        """Each stretch of one word's bits, or of copies of one bit, and its place."""
        place = 0
        while place < len(nets):
            first, count = nets[place], 1
            if not first.is_const:
                word, rest = self.words.holding(first), nets[place + 1 :]
                copies = bool(rest) and rest[0] == first
                for net in rest if copies else rest[: word.stop - first.bit - 1]:
                    if net != first + (0 if copies else count):
                        break
                    count += 1
                skipped, bits = first.bit - word.start, 1 if copies else count
                term = self.word(word, ones(bits) << skipped)
                if bits < word.bits:
                    term = _trimmed(f"{term} >> {skipped}", bits)
                yield place, _trimmed(f"-{term}", count) if copies else term
            place += count

    def _output(self, cell: Any, word: Word) -> str:
        if isinstance(cell, REGISTERS):
            self.sources.add(cell.module_idx)
            state = f"m{cell.module_idx}.state" if self.module is None else "old"
            return f"{state}.{word.name}"
        if isinstance(cell, nir.Top):
            self.reads_ports = True
            name, (start, bits) = max(
                (port for port in cell.ports_i.items() if port[1][0] <= word.start),
                key=lambda port: port[1],
            )
            return f"{name}[{(word.start - start) // WORD_BITS}]" if bits > WORD_BITS else name
        if isinstance(cell, nir.Operator):
            return self._operation(cell.operator, cell.inputs, word)
        if isinstance(cell, nir.Part):
            return self._part(cell, word)
        if isinstance(cell, nir.Matches):
            return self._matches(cell)
        if isinstance(cell, nir.PriorityMatch):
            *earlier, this = (self.value([net]) for net in cell.inputs[: word.stop])
            return " & ".join([self.value([cell.en]), this, *(f"~{one}" for one in earlier)])
        if isinstance(cell, nir.AssignmentList):
            result = self.value(word.of(cell.default))
            for condition, nets in assignments(cell, word):
                result = self.bind(f"{self.value([condition])} ? {self.value(nets)} : {result}")
            return result
        raise NotImplementedError(f"a {type(cell).__name__} cannot be simulated")

    def _operation(self, operator: str, inputs: Sequence[Nets], word: Word) -> str:
        if operator == "m":
            choice, *options = inputs
            yes, no = (self.value(word.of(nets)) for nets in options)
            return f"{self.value(choice)} ? {yes} : {no}"
        if operator in _SHIFTS and (distance := _constant(inputs[1])) is not None:
            return self.value(word.of(_shifted(inputs[0], operator, distance)))
        if operator in _BITWISE:
            inputs = [word.of(nets) for nets in inputs]
        if operator in ("b", "r|"):
            return f"({' | '.join(self.values(inputs[0])) or 0}) != 0"
        if operator == "r&":
            return self._operation("==", [inputs[0], nir.Value.ones(len(inputs[0]))], word)
        if operator == "r^":
            return f"__builtin_parityll({' ^ '.join(self.values(inputs[0])) or 0})"
        if operator in ("==", "!="):
            pairs = zip(*map(self.values, inputs), strict=True)
            return f"({' | '.join(f'({a} ^ {b})' for a, b in pairs) or 0}) {operator} 0"

        a, *others = map(self.value, inputs)
        if not others:
            return _trimmed(f"{operator}{a}", word.bits)
        (b,), sign, symbol = others, operator[0], operator.lstrip("us")
        if operator in _SHIFTS:
            if sign == "s":
                return _trimmed(f"{_signed(a, word.bits)} >> ({b} < 63 ? {b} : 63)", word.bits)
            return _trimmed(f"{b} < 64 ? {a} {symbol} ({b} & 63) : 0", word.bits)
        if operator in ("u//", "u%"):
            return f"{b} ? {a} {symbol[0]} {b} : 0"
        if operator in ("s//", "s%"):
            divisor = _constant(inputs[1]) or 0
            if symbol == "%" and divisor.bit_count() == 1 and not inputs[1][-1]:
                return f"{a} & ({b} - 1)"
            raise NotImplementedError("signed division cannot be simulated")
        if sign == "s":
            a, b = (_signed(operand, len(inputs[0])) for operand in (a, b))
        result = f"{a} {symbol} {b}"
        return _trimmed(result, word.bits) if symbol in "+-*" else result

    def _part(self, cell: nir.Part, word: Word) -> str:
        fill = cell.value[-1] if cell.value_signed else _ZERO
        count = -(-len(cell.value) // WORD_BITS) + 2
        nets = [*cell.value, *[fill] * (count * WORD_BITS - len(cell.value))]
        place = f"{self.value(cell.offset)} * {cell.stride} + {word.start}"
        return _trimmed(f"bits_from({{{', '.join(self.values(nets))}}}, {place})", word.bits)

    def _matches(self, cell: nir.Matches) -> str:
        value, tests = self.value(cell.value), []
        for pattern in cell.patterns:
            cared = int("0" + pattern.replace("0", "1").replace("-", "0"), 2)
            wanted = int("0" + pattern.replace("-", "0"), 2)
            tests.append(f"(({value} & {literal(cared)}) == {literal(wanted)})")
        return " | ".join(tests) or "0"


def assignments(cell: nir.AssignmentList, word: Word) -> list[tuple[nir.Net, Nets]]:
    """Each condition under which the word is set, and to what. The last that holds wins."""
    return [
        (one.cond, one.value[word.start - one.start :][: word.bits])
        for one in cell.assignments
        if one.start <= word.start < one.start + len(one.value)
    ]


def ones(bits: int) -> int:
    return (1 << bits) - 1


def literal(number: int) -> str:
    return f"u64({number:#x})"


def _constant(nets: Nets) -> int | None:
    if not all(net.is_const for net in nets):
        return None
    return sum(net.const << place for place, net in enumerate(nets))


def _shifted(nets: Nets, operator: str, distance: int) -> Nets:
    fill = [nets[-1] if operator == "s>>" else _ZERO] * min(distance, len(nets))
    return [*fill, *nets][: len(nets)] if operator == "<<" else [*nets[distance:], *fill]


def _trimmed(expression: str, bits: int) -> str:
    return f"(({expression}) & {literal(ones(bits))})"


def _signed(word: str, bits: int) -> str:
    spare = WORD_BITS - bits
    return f"(int64_t({word} << {spare}) >> {spare})"

"""Amaranth's statements, cut up by the net that they drive."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from amaranth import Const, Format, Mux, Signal, Value
from amaranth.hdl import _ast as ast


@dataclass(eq=False)
class Net:
    """A signal, or one field of a signal that holds a struct."""

    signal: Signal
    field: str
    offset: int
    width: int

    @property
    def init(self) -> int:
        return int(self.signal.init >> self.offset) % (1 << self.width)


@dataclass(eq=False)
class Assignment:
    net: Net
    start: int
    stop: int
    value: Value  # to be extended or cut to those bits


@dataclass(eq=False)
class Choice:
    """The first branch whose condition holds. None always holds."""

    branches: list[tuple[Value | None, list["Step"]]]
    exclusive: bool  # no two conditions hold at once


Step = Assignment | Choice


class Nets:
    def __init__(self) -> None:
        self._of: dict[int, list[Net]] = {}

    def of(self, signal: Signal) -> list[Net]:
        if id(signal) not in self._of:
            offset, nets = 0, []
            for field, width in _fields(signal):
                nets += [Net(signal, field, offset, width)] if width else []
                offset += width
            self._of[id(signal)] = nets
        return self._of[id(signal)]

    def places(self, target: Value, start: int, stop: int) -> Iterator[tuple[Net, int, int]]:
        """The bits of nets that make up these bits of a target, lowest first."""
        if isinstance(target, Signal):
            for net, low, high in overlaps([(n, n.width) for n in self.of(target)], start, stop):
                yield net, low, high
        elif isinstance(target, ast.Concat):
            for part, low, high in overlaps([(p, len(p)) for p in target.parts], start, stop):
                yield from self.places(part, low, high)
        elif isinstance(target, ast.Slice):
            yield from self.places(target.value, target.start + start, target.start + stop)
        elif isinstance(target, ast.Operator):  # a change of sign
            yield from self.places(target.operands[0], start, stop)
        else:
            raise NotImplementedError(f"an assignment to {target!r}")

    def steps(self, statements: Iterable[ast.Statement]) -> list[Step]:
        steps: list[Step] = []
        for statement in statements:
            if isinstance(statement, ast.Switch):
                cases = [
                    (condition(statement.test, p), self.steps(s)) for p, s, _ in statement.cases
                ]
                patterns = [pattern for case in statement.cases for pattern in case[0] or ()]
                distinct = len(set(patterns)) == len(patterns) and "-" not in "".join(patterns)
                steps.append(Choice(cases, distinct))
                continue
            offset = 0
            for net, start, stop in self.places(statement.lhs, 0, len(statement.lhs)):
                steps.append(Assignment(net, start, stop, _from_bit(statement.rhs, offset)))
                offset += stop - start
        return steps


def _fields(signal: Signal) -> list[tuple[str, int]]:
    """Only its format remembers a signal's layout."""
    if isinstance(signal._format, Format.Struct):
        fields = [
            (name, len(shown._value if hasattr(shown, "_value") else shown._chunks[0][0]))
            for name, shown in signal._format._fields.items()
        ]
        if sum(width for _, width in fields) == len(signal) and len(fields) > 1:
            return fields
    return [("", len(signal))]


def overlaps(parts: list[tuple[Any, int]], start: int, stop: int) -> Iterator[tuple[Any, int, int]]:
    """Of parts with these widths, laid end to end, the bits that lie from `start` to `stop`."""
    for part, width in parts:
        if max(start, 0) < min(stop, width):
            yield part, max(start, 0), min(stop, width)
        start, stop = start - width, stop - width


def _from_bit(value: Value, offset: int) -> Value:
    if isinstance(value, Const):
        return Const(value.value >> offset)
    return value.shift_right(offset) if offset else value


def condition(test: Value, patterns: tuple[str, ...] | None) -> Value | None:
    """Whether `test` matches any of a case's patterns. None stands for the default."""
    if patterns is None:
        return None
    matches = []
    for pattern in patterns:
        if set(pattern) <= {"-"}:
            return None
        if pattern.replace("-", "") == "1" and not getattr(test, "decoder", None):
            place = pattern[::-1].index("1")
            is_chain = isinstance(test, ast.Concat) and all(len(part) == 1 for part in test.parts)
            matches.append(test.parts[place] if is_chain else test[place])
        elif "-" in pattern:
            matches.append(test.matches(pattern))
        else:
            matches.append(test == Const(int(pattern, 2), test.shape()))
    return reduce(or_, matches) if matches else Const(0)


def assignments(steps: list[Step]) -> Iterator[Assignment]:
    for step in steps:
        if isinstance(step, Assignment):
            yield step
        else:
            for _, branch in step.branches:
                yield from assignments(branch)


def only(steps: list[Step], nets: Container[Net]) -> list[Step]:
    """The steps that bear on these nets."""
    kept: list[Step] = []
    for step in steps:
        if isinstance(step, Assignment):
            kept += [step] if step.net in nets else []
            continue
        branches = [(test, only(branch, nets)) for test, branch in step.branches]
        while branches and not branches[-1][1]:
            branches.pop()
        if step.exclusive and all(test is not None for test, _ in branches):
            branches = [(test, branch) for test, branch in branches if branch]
        kept += [Choice(branches, step.exclusive)] if branches else []
    return kept


def as_value(steps: list[Step], start: int, stop: int, value: Value) -> Value:
    """What one net's steps make of its `value`, in bits that each assigns wholly or not at all."""
    for step in steps:
        if isinstance(step, Choice):
            before = value
            for test, branch in reversed(step.branches):
                chosen = as_value(branch, start, stop, before)
                value = chosen if test is None else _mux(test, chosen, value, stop - start)
        elif step.start <= start < step.stop:
            value = _from_bit(step.value, start - step.start)
    return value


def _mux(test: Value, yes: Value, no: Value, width: int) -> Value:
    if yes is no:
        return yes
    if width > 1:
        return Mux(test, yes, no)
    match [side.value & 1 if isinstance(side, Const) else None for side in (yes, no)]:
        case [1, 0]:
            return test
        case [0, 0] | [1, 1]:
            return yes
        case [_, 0]:
            return test & yes
        case [0, 1]:
            return ~test
        case [0, _]:
            return ~test & no
        case [1, _]:
            return test | no
    return Mux(test, yes, no)

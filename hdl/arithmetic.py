"""Arithmetic built from LUTs alone, so that no DSP block is needed."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Signal, Value

from eded.hdl.plumbing import PipelineRegisters

_LEVELS_PER_STAGE = 3


def total(terms: Sequence[Value]) -> Value:
    """A sum as a balanced tree."""
    if len(terms) == 1:
        return terms[0]
    return total(terms[: len(terms) // 2]) + total(terms[len(terms) // 2 :])


def count_bits(pipe: PipelineRegisters, bits: Value) -> tuple[Signal, int]:
    """The number of set bits, and how many stages later it appears.

    The full adders work on whole words, one column a bit. The LUTs are those of a tree of single
    bits, but a compiled simulator needs a fraction of the instructions.
    """
    width = min(len(bits) & -len(bits), 32)
    planes = {0: [bits[start : start + width] for start in range(0, len(bits), width)]}
    levels = stages = 0
    while width > 1 or max(map(len, planes.values())) > 3:
        while width > 1 and max(map(len, planes.values())) < 6:
            width //= 2
            planes = {
                weight: [half for word in words for half in (word[:width], word[width:])]
                for weight, words in planes.items()
            }
        planes = _add_triples(planes)
        levels += 1
        if levels % _LEVELS_PER_STAGE == 0:
            planes = {weight: list(map(pipe.hold, words)) for weight, words in planes.items()}
            stages += 1
    numbers = [
        Cat((planes[weight][row:] or [Const(0, 1)])[0] for weight in sorted(planes))
        for row in range(3)
    ]
    return pipe.hold(total(numbers), shape=range(len(bits) + 1)), stages + 1


def _add_triples(planes: dict[int, list[Value]]) -> dict[int, list[Value]]:
    fewer: defaultdict[int, list[Value]] = defaultdict(list)
    for weight, words in planes.items():
        used = len(words) // 3 * 3
        fewer[weight] += words[used:]
        for a, b, c in zip(words[0:used:3], words[1:used:3], words[2:used:3], strict=True):
            either = a ^ b
            fewer[weight].append(either ^ c)
            fewer[weight + 1].append(a & b | either & c)
    return dict(fewer)


def multiply(pipe: PipelineRegisters, value: Value, factor: Value) -> tuple[Signal, int]:
    """Unsigned `value` times `factor`, and how many stages later it appears."""
    terms = [Mux(bit, value, 0) for bit in factor]
    if factor.shape().signed:
        terms[-1] = -terms[-1]
    stages = 0
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=True)
        terms = [pipe.hold(low + high.shift_left(1 << stages)) for low, high in pairs]
        stages += 1
    return terms[0], stages


def first_best(pipe: PipelineRegisters, scores: Sequence[Value]) -> tuple[Value, Value, int]:
    """The top score, the index of the first that has it, and how many stages later they appear."""
    entries = [(score, Const(index, range(len(scores)))) for index, score in enumerate(scores)]
    stages = 0
    while len(entries) > 1:
        winners = [
            (Mux(b > a, b, a), Mux(b > a, j, i))
            for (a, i), (b, j) in zip(entries[::2], entries[1::2], strict=False)
        ]
        winners += entries[2 * len(winners) :]
        entries = [(pipe.hold(score), pipe.hold(index)) for score, index in winners]
        stages += 1
    return *entries[0], stages

"""Decides which memory goes in which kind of RAM.

Left alone, Yosys takes a block for every small memory and runs out. Deciding here also makes the
estimate of block RAM exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from amaranth import Elaboratable, Shape
from amaranth.hdl import Fragment
from amaranth.lib.memory import Memory

from eded.boards.chips import Chip

_SPRAM_WORDS, _SPRAM_BITS = 16384, 16
_LUT_RAM_WORDS, _LUT_RAM_BITS = 16, 4
_LUTS_PER_LUT_RAM = 6


@dataclass(frozen=True)
class Placement:
    style: str  # Yosys's ram_style
    brams: int = 0
    sprams: int = 0
    luts: int = 0


def memories_in(design: Elaboratable) -> list[Memory]:
    """In the order in which Amaranth elaborates them."""
    found = []

    class Recorder:
        def get_memory(self, memory: Memory) -> Fragment:
            found.append(memory)
            return memory.elaborate(None)

    Fragment.get(design, Recorder())
    return found


def place(memories: Sequence[Memory], chip: Chip) -> list[Placement]:
    """Block RAM while it lasts. Those that cost the fewest LUTs for the blocks saved move out."""
    placements = [Placement("block", brams=_blocks(memory, chip)) for memory in memories]
    spare = chip.sprams
    for index in sorted(range(len(memories)), key=lambda index: -placements[index].brams):
        memory = memories[index]
        needed = _up(memory.depth, _SPRAM_WORDS) * _up(_width(memory), _SPRAM_BITS)
        if "one_port" in memory.attrs and not _is_rom(memory) and needed <= spare:
            placements[index], spare = Placement("huge", sprams=needed), spare - needed

    in_luts = [_in_luts(memory, chip) for memory in memories]
    excess = sum(placement.brams for placement in placements) - chip.brams
    movable = [index for index, placement in enumerate(placements) if placement.brams]
    for index in sorted(movable, key=lambda index: in_luts[index].luts / placements[index].brams):
        # LUT RAM answers sooner than a block, so a large chip takes more of it.
        tiny = in_luts[index].luts < max(64, chip.luts // 256)
        if tiny or (excess > 0 and in_luts[index].luts < chip.luts // 6):
            excess -= placements[index].brams
            placements[index] = in_luts[index]
    return placements


def _blocks(memory: Memory, chip: Chip) -> int:
    """As Yosys counts: bytes from different depths of the memory can share a block."""
    pieces = max((len(port.en) for port in memory.write_ports), default=1)
    bits = _width(memory) // pieces

    def blocks(width: int, depth: int) -> int:
        unit = 1 if _is_rom(memory) else min(width, chip.byte)
        return _up(_up(memory.depth, depth) * pieces * _up(bits, unit), width // unit)

    return min(blocks(width, depth) for width, depth in chip.block_shapes.items())


def _in_luts(memory: Memory, chip: Chip) -> Placement:
    bits, banks = _width(memory), _up(memory.depth, _LUT_RAM_WORDS)
    choosing = bits * (banks - 1)
    if _is_rom(memory):
        return Placement("logic", luts=bits * banks + choosing)
    if chip.lut_ram:
        cells = banks * _up(bits, _LUT_RAM_BITS)
        return Placement("distributed", luts=cells * _LUTS_PER_LUT_RAM + choosing + banks)
    return Placement("logic", luts=2 * bits * memory.depth)


def _is_rom(memory: Memory) -> bool:
    """A memory with contents is never written in any of the top levels."""
    return "baked" in memory.attrs or not memory.write_ports


def _width(memory: Memory) -> int:
    """Synthesis drops a ROM's columns that never change."""
    if not _is_rom(memory):
        return Shape.cast(memory.shape).width
    return reduce(or_, (word ^ memory.init[0] for word in memory.init)).bit_count() or 1


def _up(count: int, size: int) -> int:
    return -(-count // size)

"""A memory as the Verilog from which synthesis infers a RAM."""

from collections.abc import Iterator

from amaranth import Value
from amaranth.hdl import MemoryInstance

from eded.hdl.verilog.expressions import Expressions, literal


def port_names(name: str, memory: MemoryInstance) -> Iterator[tuple[str, Value]]:
    for kind, ports in [("read", memory._read_ports), ("write", memory._write_ports)]:
        for port in ports:
            for part in ("addr", "data", "en"):
                yield f"{name}_{kind}_{part}", getattr(port, f"_{part}")


def memory_lines(
    name: str, memory: MemoryInstance, expressions: Expressions
) -> tuple[list[str], list[str]]:
    """Its declaration with its first content, and what it does at each clock."""
    depth, content = memory._data.depth, memory._data.init._raw
    width, clocked = len(memory._read_ports[0]._data), []
    for port in memory._write_ports:
        word, size = f"{name}[{expressions.whole(port._addr).text}]", width // len(port._en)
        for lane in range(len(port._en)):
            part = f"[{(lane + 1) * size - 1}:{lane * size}]" if size < width else ""
            enable = expressions.bits(port._en, lane, lane + 1)
            data = expressions.bits(port._data, lane * size, (lane + 1) * size)
            clocked.append(f"if ({enable.text}) {word}{part} <= {data.text};")
    outputs = []
    for port in memory._read_ports:
        if port._domain != "sync" or port._transparent_for:
            raise NotImplementedError(f"{name}: a read that is not clocked, or is transparent")
        enable, data, address = map(expressions.whole, (port._en, port._data, port._addr))
        clocked.append(f"if ({enable.text}) {data} <= {name}[{address.text}];")
        outputs.append(data.text)

    declaration = [
        *(["(* no_rw_check *)"] if memory._attrs.get("no_rw_check") else []),
        f"reg [{width - 1}:0] {name} [0:{depth - 1}];",
    ]
    if any(content) or memory._attrs.get("baked"):
        words = [f"{name}[{n}] = {literal(word, width)};" for n, word in enumerate(content)]
        abreast = max(96 // (max(map(len, words)) + 1), 1)
        rows = ("  " + " ".join(words[n : n + abreast]) for n in range(0, depth, abreast))
        return [*declaration, "initial begin", *rows, "end"], clocked
    # No core relies on these zeros, but a simulator would spread unknown bits without them.
    return [
        *declaration,
        "`ifndef SYNTHESIS",
        "// synthesis translate_off",
        f"initial begin : clear_{name}",
        "  integer word_index;",
        f"  for (word_index = 0; word_index < {depth}; word_index = word_index + 1)",
        f"    {name}[word_index] = {literal(0, width)};",
        *(f"  {output} = {literal(0, width)};" for output in outputs),
        "end",
        "// synthesis translate_on",
        "`endif",
    ], clocked

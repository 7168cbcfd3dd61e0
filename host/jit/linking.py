"""Loading an object file into this process.

LLVM can do that anywhere, but its library takes 45 MiB and a fifth of a short command's time. On
x86-64 Linux a kernel needs only its sections laid out and some addresses filled in, so that is done
here.
"""

import ctypes
import mmap
import platform
import struct
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

ENTRY = "entry"

_IS_PLAIN = sys.platform == "linux" and platform.machine() == "x86_64"
_SYMBOLS, _RELOCATIONS, _CONTENTS = 2, 4, 1  # ELF's types of section
_WRITTEN, _LOADED = 0x1, 0x2  # their flags
_ABSOLUTE = 1  # R_X86_64_64, the only relocation in code of LLVM's large model
_kept: list[object] = []  # machine code lasts only as long as its owner


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    target: int
    alignment: int


def link(code: bytes) -> int:
    """The address of the object file's ENTRY."""
    if _IS_PLAIN:
        with suppress(LookupError, AttributeError, OSError):  # it needs more than is done here
            return _link_plainly(code)
    return _link_with_llvm(code)


def processor() -> list[object]:
    """All about this machine that decides which code suits it."""
    if _IS_PLAIN:
        with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
            first = list(takewhile(str.strip, lines))
            if named := [line for line in first if line.startswith(("model", "flags"))]:
                # NumPy asks the processor itself, which an emulator may answer differently.
                return [named, np._core._multiarray_umath.__cpu_features__]  # type: ignore[attr-defined]
    import llvmlite.binding as llvm

    facts: list[object] = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # not every system tells
        facts.append(llvm.get_host_cpu_features().flatten())
    return facts


def _link_plainly(code: bytes) -> int:
    table, count = struct.unpack_from("<40xQ12xH", code)
    headers = struct.iter_unpack("<4xIQ8xQQIIQ8x", code[table : table + 64 * count])
    sections = list(map(_Section._make, headers))

    def contents(section: _Section) -> bytes:
        return code[section.offset : section.offset + section.size]

    image, starts = bytearray(), {}
    for number, section in enumerate(sections):
        if section.kind == _CONTENTS and section.flags & (_LOADED | _WRITTEN) == _LOADED:
            starts[number] = len(image) + -len(image) % max(section.alignment, 1)
            image = image.ljust(starts[number], b"\0") + contents(section)
    memory = mmap.mmap(-1, len(image), mmap.MAP_PRIVATE)
    memory[:] = image
    base, process = ctypes.addressof(ctypes.c_char.from_buffer(memory)), ctypes.CDLL(None)

    (listing,) = (section for section in sections if section.kind == _SYMBOLS)
    names = contents(sections[listing.link])
    symbols = [
        (names[at : names.index(0, at)].decode(), home, offset)
        for at, home, offset in struct.iter_unpack("<I2xHQ8x", contents(listing))
    ]

    def address(name: str, home: int, offset: int) -> int:
        if home:
            return base + starts[home] + offset
        return ctypes.cast(process[name], ctypes.c_void_p).value or 0  # such as memset

    for section in sections:
        if section.kind == _RELOCATIONS and section.target in starts:
            for at, kind, symbol, addend in struct.iter_unpack("<QIIq", contents(section)):
                if kind != _ABSOLUTE:
                    raise LookupError(kind)
                value = address(*symbols[symbol]) + addend
                struct.pack_into("<Q", memory, starts[section.target] + at, value)
    runnable = mmap.PROT_READ | mmap.PROT_EXEC
    if process.mprotect(ctypes.c_void_p(base), ctypes.c_size_t(len(image)), runnable):
        raise OSError("the memory cannot be made executable")
    _kept.append(memory)
    return address(*next(symbol for symbol in symbols if symbol[0] == ENTRY))


def _link_with_llvm(code: bytes) -> int:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _kept.append((engine, code))
    return engine.get_function_address(ENTRY)

"""A cocotb bench in which the exported C driver, compiled for this machine, works the core."""

import ctypes
import subprocess
from pathlib import Path

from cocotb.task import bridge, resume
from cocotb.triggers import RisingEdge

from eded import golden
from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import REGISTERS, reset_values
from tests import scenes
from tests.hdl.axi_benches import BAKED, CLIP, CONFIG, HARDWARE, Core, bench

BASE = 0x4000_0000
OK, PENDING, NOT_FOUND, REFUSED, BAD_VIDEO = 0, 1, -1, -2, -3
READ = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_size_t)
WRITE = ctypes.CFUNCTYPE(None, ctypes.c_size_t, ctypes.c_uint32)
HOOKED = """#include <stdint.h>
static uint32_t (*reader)(uintptr_t);
static void (*writer)(uintptr_t, uint32_t);
void hook(uint32_t (*r)(uintptr_t), void (*w)(uintptr_t, uint32_t)) { reader = r; writer = w; }
#define CORE_READ(address) reader(address)
#define CORE_WRITE(address, word) writer(address, word)
#include "core_driver.c"
"""
SETTINGS = ("size", "model", "tuning", "hop")


class Model(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint32) for name in SETTINGS),
        ("words", ctypes.c_void_p),
        ("word_count", ctypes.c_uint32),
    )


def driver(core):
    """A function that calls one of the driver's by name."""
    Path("hooked.c").write_text(HOOKED)
    subprocess.run(["cc", "-shared", "-fPIC", "hooked.c", "-o", "hooked.so"], check=True)
    library = ctypes.CDLL("./hooked.so")

    @resume
    async def read(address):
        return await core.bus.read_dword(address - BASE)

    @resume
    async def write(address, word):
        await core.bus.write_dword(address - BASE, word)

    hooks = READ(read), WRITE(write)

    @bridge
    def call(name, *arguments, base=BASE):
        library.hook(*hooks)
        return getattr(library, f"core_{name}")(ctypes.c_size_t(base), *arguments)

    return call


@bench
async def the_driver_labels_a_clip_loads_a_model_and_takes_an_event(dut):
    core = await Core(dut).reset()
    call, label, count = driver(core), ctypes.c_uint(), ctypes.c_uint32()
    assert [await call("probe"), await call("probe", base=BASE + 4)] == [OK, NOT_FOUND]
    await call("set_size", 32, 48)
    assert await call("start_clips", 0, 0) == REFUSED
    await call("set_size", 32, 32)
    assert await call("start_clips", len(CLIP), 0) == OK
    core.send_lines(CLIP[0, :1], start=False)
    await RisingEdge(dut.irq)
    assert await call("poll_label", ctypes.byref(label)) == BAD_VIDEO
    await core.drain()
    assert await call("start_clips", 0, 1) == OK
    core.send_lines(CLIP[0, :1], start=False)
    core.send(CLIP)
    await core.drain()
    assert await call("poll_label", ctypes.byref(label)) == PENDING
    await call("end_clip")
    await RisingEdge(dut.irq)
    result = golden.recognise(CLIP, CONFIG, BAKED)
    assert (await call("poll_label", ctypes.byref(label)), label.value) == (OK, result.label)
    assert [await call("score", index) for index in range(3)] == result.scores.tolist()
    assert await call("poll_label", ctypes.byref(label)) == PENDING

    config, clip = golden.Config(32, 32, prototypes=2), scenes.moving(9, 32, 32, seed=1)
    other = scenes.parameters(clip, config, 4, seed=3, event_threshold=-(1 << 30), gap=1)
    values, words = reset_values(HARDWARE, config, other), model_words(other)
    model = Model(
        *(REGISTERS[name].pack(**values[name]) for name in SETTINGS), words.ctypes.data, 1
    )
    assert await call("load", ctypes.byref(model)) == REFUSED
    model.word_count = len(words)
    assert await call("load", ctypes.byref(model)) == OK
    assert await call("start_events") == OK
    core.send(clip)
    await RisingEdge(dut.irq)
    answer = ctypes.byref(label), ctypes.byref(count)
    event = next(hop.label for hop in golden.detect(clip, config, other) if hop.label is not None)
    assert (await call("poll_event", *answer), label.value, count.value) == (OK, event, 1)
    assert await call("poll_event", *answer) == PENDING

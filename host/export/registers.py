"""The register map, as a C header and as Markdown."""

from collections.abc import Iterator

from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import REGISTERS, Values
from eded.host.export.vectors import Vectors
from eded.host.model import Model


def header(name: str, model: Model, reset: Values, vectors: Vectors) -> Iterator[str]:
    prefix = name.upper()

    def define(macro: str, value: object, text: str = "") -> str:
        comment = f" /* {text.replace('×', 'x')} */" if text else ""
        return f"#define {prefix}_{macro.upper()} {value}{comment}\n"

    yield "/* Made by `eded export`. Offsets are in bytes, and every register has 32 bits. */\n"
    yield f"#ifndef {prefix}_H\n#define {prefix}_H\n"
    for key, register in REGISTERS.items():
        yield "\n" + define(key, f"{register.offset:#06x}u", f"({register.access}) {register.text}")
        if register.access != "write" and register.words == 1:
            yield define(f"{key}_reset", f"{register.pack(**reset.get(key, {})):#010x}u")
        for field, place in register.layout if len(register.fields) > 1 else ():
            mask = (1 << place.width) - 1 << place.offset
            yield define(f"{key}_{field}_mask", f"{mask:#010x}u", register.fields[field].text)
            yield define(f"{key}_{field}_shift", place.offset)

    frames, height, width = vectors.frames.shape
    names = ", ".join(_string(str(label)) for label in model.classes)
    yield "\n" + define("class_count", len(model.classes))
    yield define("class_names", f"{{{names}}}", "UTF-8")
    yield define("model_words", len(model_words(model.parameters)))
    yield define("test_size", f"{REGISTERS['size'].pack(width=width, height=height):#010x}u")
    yield define("test_length", frames)
    yield define("test_label", vectors.label)
    yield define("test_hops", len(vectors.hops))
    yield "\n#endif\n"


def _string(text: str) -> str:
    """A C literal. Octal escapes have a fixed length, and rule out trigraphs and comments."""
    letters = (
        chr(byte) if bytes([byte]).isalnum() or byte in b" -_" else f"\\{byte:03o}"
        for byte in text.encode(errors="backslashreplace")
    )
    return f'"{"".join(letters)}"'


def manual(name: str, model: Model, reset: Values, vectors: Vectors) -> Iterator[str]:
    frames, height, width = vectors.frames.shape
    lanes = reset["build"]["lanes"]
    yield f"""# `{name}`

Made by `eded export`. Send 8-bit grey video at {float(model.rate):.4g} frames a second of scene
time, {lanes} to a beat, with the leftmost pixel in the low byte. TUSER marks the first beat of a
frame and TLAST the last of a line.

The core runs from reset on frames of {model.config.width}×{model.config.height}. Write the clip's
number of frames to LENGTH, send it, wait for `done` in EVENTS, and read LABEL. A setting takes
effect at the next `start` or `load` in COMMAND.

To find events in endless video, write `stream` to MODE, `action` to IRQ_ENABLE and `start` to
COMMAND. At each interrupt, write `action` to EVENTS and read the class from ACTION.

## Classes

| Index | Class |
|---|---|
"""
    for index, label in enumerate(model.classes):
        yield f"| {index} | {_text(str(label))} |\n"
    yield f"""
## Files for `$readmemh`

| File | A line holds |
|---|---|
| `{name}_video.hex` | A beat, `{{TUSER, TLAST, TDATA}}`, of {frames} frames of {width}×{height}. \
If that is not the size above, write SIZE and `start` first. |
| `{name}_expected.hex` | A word of the golden model's result for those frames: the label's index \
({vectors.label}), then SCORES, then MATCHES. |
| `{name}_stream.hex` | A word of the results for the same frames with `stream`: for each of \
{len(vectors.hops)} hops, the index in LABEL and then SCORES. |
| `{name}_model.hex` | A word for MODEL_DATA, to load this model into another export. |

## Registers
"""
    for key, register in REGISTERS.items():
        place = f"{register.offset:#06x}" + (" + 4 × index" if register.words > 1 else "")
        yield f"\n### {key.upper()}: {place} ({register.access})\n\n{register.text}\n"
        if len(register.fields) > 1:
            yield "\n| Bits | Field | At reset | Meaning |\n|---|---|---|---|\n"
            for field, at in register.layout:
                bits = f"{at.offset + at.width - 1}:{at.offset}" if at.width > 1 else at.offset
                value = int(reset.get(key, {}).get(field, 0))
                yield f"| {bits} | `{field}` | {value} | {register.fields[field].text} |\n"


def _text(text: str) -> str:
    """Text that no Markdown reader takes for markup."""
    return "".join(ch if ch.isalnum() or ch in " -" else f"&#{ord(ch)};" for ch in text)

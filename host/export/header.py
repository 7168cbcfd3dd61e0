"""The register map as a C header."""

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

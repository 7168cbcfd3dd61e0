"""The core's Verilog, and the files that are filled in from hdl/axi/templates."""

from collections.abc import Callable, Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from eded.golden.scaler import Scaling
from eded.hdl.axi.loader import model_words
from eded.hdl.axi.registers import ADDRESS_BITS, FAULTS, REGISTERS, Values
from eded.hdl.axi.top import AxiCore
from eded.hdl.hardware import Hardware
from eded.hdl.streams import NO_LABEL
from eded.hdl.verilog import convert
from eded.host.export.vectors import Vectors
from eded.host.model import Model

TEMPLATES = {  # by what follows the module's name
    ".h": "registers.h",
    ".md": "manual.md",
    "_driver.h": "driver.h",
    "_driver.c": "driver.c",
    "_tb.v": "testbench.v",
    ".mk": "rules.mk",
    ".core": "fusesoc.core",
    ".xdc": "clock.sdc",
    ".sdc": "clock.sdc",
    "_vivado.tcl": "vivado.tcl",
}
_BANNER = """// Made by `eded export`. The Markdown file beside this one lists its registers.
`timescale 1ns / 1ps

"""


def verilog(model: Model, hardware: Hardware, name: str, scaling: Scaling | None) -> str:
    return _BANNER + convert(AxiCore(hardware, model.config, model.parameters, scaling), name)


def rendered(
    name: str, model: Model, reset: Values, vectors: Vectors
) -> Callable[[str], Iterable[str]]:
    """A function from a template's name to its text for this export."""
    environment = Environment(
        loader=PackageLoader("eded.hdl.axi.templates", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"c_string": _c_string, "markdown": _markdown}
    facts = {
        "name": name,
        "NAME": name.upper(),
        "model": model,
        "words": len(model_words(model.parameters)),
        "registers": REGISTERS,
        "faults": FAULTS,
        "reset": reset,
        "vectors": vectors,
        "address_bits": ADDRESS_BITS,
        "no_label": NO_LABEL,
    }
    return lambda template: environment.get_template(f"{template}.jinja").generate(facts)


def _c_string(label: object) -> str:
    """A C literal. Octal escapes have a fixed length, and rule out trigraphs and comments."""
    letters = (
        chr(byte) if bytes([byte]).isalnum() or byte in b" -_" else f"\\{byte:03o}"
        for byte in str(label).encode(errors="backslashreplace")
    )
    return f'"{"".join(letters)}"'


def _markdown(label: object) -> str:
    """Text that no Markdown reader takes for markup."""
    return "".join(ch if ch.isalnum() or ch in " -" else f"&#{ord(ch)};" for ch in str(label))

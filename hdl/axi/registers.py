"""The register map. The hardware, the C header and the Markdown are all built from this."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from amaranth.lib import data

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.parameters import Parameters
from eded.hdl.hardware import Hardware
from eded.hdl.streams import NO_LABEL

IDENTITY = int.from_bytes(b"EDED", "big")
VERSION = 3  # raised whenever the map changes
WORD_BYTES = 4
ADDRESS_BITS = 15

Access = Literal["read", "read, write", "write", "read, write 1 to clear"]
Values = dict[str, dict[str, int]]  # by register, then by field


class Field(NamedTuple):
    bits: int
    text: str


@dataclass(frozen=True)
class Register:
    offset: int
    access: Access
    text: str
    fields: dict[str, Field]  # from bit 0 up
    words: int = 1  # more than one makes it an array

    @property
    def layout(self) -> data.StructLayout:
        return data.StructLayout({name: field.bits for name, field in self.fields.items()})

    def pack(self, **values: int) -> int:
        return int(self.layout.const(values).as_bits())


def _register(offset: int, access: Access, text: str, words: int = 1, **fields: Field) -> Register:
    return Register(offset, access, text, fields or {"value": Field(32, "")}, words)


FAULTS = {
    "early_tlast": Field(1, "A line was too short."),
    "late_tlast": Field(1, "A line was too long."),
    "early_tuser": Field(1, "A frame began before the last was whole."),
    "missing_tuser": Field(1, "A frame began without TUSER, or had too many lines."),
    "late_length": Field(1, "LENGTH was written when the clip was already longer."),
}
_EVENTS = {
    "done": Field(1, "A result is ready."),
    "overrun": Field(1, "A result replaced one whose `done` was still set."),
    "refused": Field(1, "A start or a load was refused, and the core stopped."),
    **FAULTS,
    "action": Field(1, "A stream had an event, which ACTION holds."),
}
_SIZE = {"width": Field(16, "Pixels."), "height": Field(16, "Pixels.")}
_SHAPE = {"prototypes": Field(16, ""), "classes": Field(8, ""), "states": Field(3, "")}

REGISTERS = {
    "identity": _register(0x00, "read", "The letters EDED."),
    "build": _register(
        0x04,
        "read",
        "How the core was made.",
        version=Field(8, "Of this register map."),
        speed=Field(8, "Speed grade."),
        lanes=Field(8, "Pixels a beat."),
        stabilise=Field(1, "It can remove camera shift."),
        portrait=Field(1, "It also holds MAX_SIZE turned on its side."),
    ),
    "max_size": _register(0x08, "read", "The largest frame.", 1, **_SIZE),
    "max_model": _register(0x0C, "read", "The largest model.", 1, **_SHAPE),
    "command": _register(
        0x10,
        "write",
        "Set one bit at a time.",
        stop=Field(1, "Drop the clip, and discard video from now on."),
        load=Field(1, "Drop the clip and the model, and expect a model at MODEL_DATA."),
        start=Field(1, "Drop the clip, apply the settings and take video."),
        end=Field(1, "End the clip at the next frame boundary. For live sources; see LENGTH."),
    ),
    "status": _register(
        0x14,
        "read",
        "What the core is doing.",
        running=Field(1, "It takes video."),
        loading=Field(1, "It expects more of a model."),
        has_model=Field(1, "Its memories hold a whole model."),
    ),
    "events": _register(0x18, "read, write 1 to clear", "What has happened.", 1, **_EVENTS),
    "irq_enable": _register(0x1C, "read, write", "The events that raise `irq`.", 1, **_EVENTS),
    "length": _register(
        0x20,
        "read, write",
        "Each clip ends after exactly this many frames; 0 means never. It acts at once.",
    ),
    "size": _register(
        0x24,
        "read, write",
        f"Setting: the frame, in multiples of {c.SIZE_STEP} from {c.MIN_SIDE} to MAX_SIZE.",
        1,
        **_SIZE,
    ),
    "mode": _register(
        0x28,
        "read, write",
        "Setting: how video is cut up.",
        stream=Field(
            8,
            "0 labels clips. Any other value finds events: there is a result every hop, whose "
            "label is its event, and LENGTH and `end` do nothing.",
        ),
        live=Field(1, "Skip to the first TUSER, and start again unaided after a fault."),
    ),
    "model": _register(
        0x2C, "read, write", "Setting: the model's shape. Only a load may change it.", 1, **_SHAPE
    ),
    "tuning": _register(
        0x30,
        "read, write",
        "Setting: what the model was trained with.",
        edge_threshold=Field(8, ""),
        change_threshold=Field(8, ""),
        min_patch_bits=Field(8, "At least 1."),
        ded=Field(1, "The background rule is `ded`."),
        stabilise=Field(1, "Remove camera shift."),
        adapt=Field(1, "Lower the thresholds in dim or flat pictures."),
        deflicker=Field(1, "Remove changes of light that cross a row."),
        row_gain=Field(1, "Expect light to multiply each row by its own gain."),
    ),
    "model_data": _register(0x34, "write", "The next word of the model, during a load."),
    "hop": _register(
        0x38,
        "read, write",
        "Setting: how the model cuts up time.",
        steps=Field(8, f"In a hop: at least 1. A step is {c.FRAMES_PER_STEP} frames."),
        whole_clips=Field(1, "A clip is a single hop, however long."),
    ),
    "label": _register(
        0x40,
        "read",
        "The latest result.",
        index=Field(8, f"The class, or {NO_LABEL} if there is none or `valid` is clear."),
        valid=Field(1, "Cleared by a start, a load or a fault."),
    ),
    "results": _register(0x44, "read", "Results since reset."),
    "frames": _register(0x48, "read", "Whole frames so far in this clip."),
    "clip_frames": _register(0x4C, "read", "Frames in the clip that ended last."),
    "faults": _register(0x50, "read", "Faults since reset."),
    "discarded": _register(0x54, "read", "Beats thrown away while not running, since reset."),
    "action": _register(
        0x58,
        "read",
        "A stream's latest event, which stays until the next.",
        index=Field(8, f"The class, or {NO_LABEL} before the first."),
        count=Field(24, "Events since reset."),
    ),
    "scores": _register(
        0x400, "read", "The latest result's signed score for each class.", c.MAX_CLASSES
    ),
    "matches": _register(
        0x4000, "read", "The latest result's best match to each prototype.", c.MAX_PROTOTYPES
    ),
}


def reset_values(hardware: Hardware, config: Config, parameters: Parameters) -> Values:
    """The fields that are not 0 after reset, for a build with this model baked in."""
    classes, rule = len(parameters.bias), parameters.rule
    return {
        "identity": {"value": IDENTITY},
        "build": {
            "version": VERSION,
            "speed": hardware.speed,
            "lanes": hardware.lanes,
            "stabilise": hardware.stabilise,
            "portrait": hardware.portrait,
        },
        "max_size": {"width": hardware.width, "height": hardware.height},
        "max_model": {
            "prototypes": hardware.prototypes,
            "classes": hardware.classes,
            "states": hardware.states,
        },
        "status": {"running": 1, "has_model": 1},
        "size": {"width": config.width, "height": config.height},
        "model": {"prototypes": config.prototypes, "classes": classes, "states": config.states},
        "tuning": {
            "edge_threshold": config.edge_threshold,
            "change_threshold": config.change_threshold,
            "min_patch_bits": config.min_patch_bits,
            "ded": config.background == "ded",
            "stabilise": config.stabilise,
            "adapt": config.adapt,
            "deflicker": config.deflicker,
            "row_gain": config.row_gain,
        },
        "hop": {"steps": rule.hop, "whole_clips": rule.whole_clips},
        "action": {"index": NO_LABEL},
        "label": {"index": NO_LABEL},
    }

"""A model on a board: which hardware to build, and whether it fits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from eded.boards import memories
from eded.boards.board import Board
from eded.boards.tops import TEXT_BAUD, CameraTop, FifoTop, PictureTop, Top, UartTop
from eded.golden.scaler import Scaling
from eded.hdl.hardware import MIN_SWEEP, Hardware
from eded.hdl.link.protocol import BAUD
from eded.hdl.standalone import budget
from eded.hdl.standalone.labels import line
from eded.hdl.standalone.system import Baked

Mode = Literal["uart", "ft232h", "camera", "picture"]

# Bytes that a host may send ahead on a UART. A USB bridge may hold each confirmation for 16 ms, so
# the first that fits is taken.
BUFFERS = (2048, 512)

_MOST_LUTS = 0.99  # of the chip; past this, placement fails
_BITS_A_BYTE = 11  # on the UART, with room for the gap between bytes


@dataclass(frozen=True)
class Estimate:
    luts: int
    brams: int
    sprams: int


@dataclass(frozen=True, eq=False)
class Design:
    board: Board
    hardware: Hardware
    mode: Mode = "uart"
    model: Baked | None = None  # for a camera
    baud: int | None = None
    buffer: int = BUFFERS[-1]  # for a UART

    @property
    def clock_mhz(self) -> float:
        has_camera = self.mode in ("camera", "picture")
        return self.board.camera_mhz if has_camera else self.board.clock_mhz

    @property
    def from_flash(self) -> bool:
        return self.mode == "camera" and self.board.chip.sprams > 0

    @property
    def uart_baud(self) -> int:
        return self.baud or (TEXT_BAUD if self.mode == "camera" else BAUD)

    def top(self) -> Top:
        if self.model is not None:
            return CameraTop(
                self.hardware, self.model, self.clock_mhz, self.uart_baud, self.from_flash
            )
        if self.mode == "picture":
            return PictureTop(Scaling.within(self.board.config), self.clock_mhz, self.uart_baud)
        if self.mode == "ft232h":
            return FifoTop(self.hardware, self.clock_mhz)
        return UartTop(self.hardware, self.clock_mhz, self.uart_baud, self.buffer)

    @cached_property
    def placements(self) -> list[memories.Placement]:
        return memories.place(memories.memories_in(self.top()), self.board.chip)

    @cached_property
    def estimate(self) -> Estimate:
        cost = self.board.chip.cost
        logic = cost.pipeline[self.hardware.speed] + cost.stabiliser * self.hardware.stabilise
        logic += cost.camera if self.mode == "camera" else cost.link
        if self.mode == "picture":
            logic = cost.picture
        return Estimate(
            luts=logic + sum(placement.luts for placement in self.placements),
            brams=sum(placement.brams for placement in self.placements),
            sprams=sum(placement.sprams for placement in self.placements),
        )

    def loads(self) -> list[budget.Load]:
        """A camera build's time on the worst scene: for each kind of row, and for a step."""
        assert self.model is not None
        scaling = Scaling.within(self.model.config)
        text_bits = _BITS_A_BYTE * max(len(line(name)) for name in self.model.names)
        line_clocks = round(text_bits * self.clock_mhz * 1e6 / self.uart_baud)
        return [
            budget.row_load(self.hardware, scaling),
            budget.search_load(self.hardware, scaling),
            budget.step_load(self.hardware, scaling, self.clock_mhz, self.model.rate, line_clocks),
        ]

    def check_pace(self) -> None:
        """Raise ValueError if some scene could make a camera build fall behind."""
        assert self.model is not None
        *rows, step = self.loads()
        cause = "a scene that moves everywhere would outrun it: {} needs {:,} clocks of {:,}; {}"
        for row in rows:
            if row.share > 1:
                raise ValueError(cause.format(*row, "train with a smaller --width and --height"))
        if step.share > 1:
            advice = f"train with --rate {int(self.model.rate / step.share)} or less"
            for count in range(self.hardware.prototypes, MIN_SWEEP - 1, -1):
                smaller = replace(self, hardware=replace(self.hardware, prototypes=count))
                if smaller.loads()[-1].share <= 1:
                    advice += f", or with --prototypes {count} or fewer"
                    break
            else:
                advice += ", or use a higher --baud"
            raise ValueError(cause.format(*step, advice))

    def excess(self) -> list[str]:
        """What the design needs more of than the chip has."""
        chip, needed = self.board.chip, self.estimate
        return [
            f"{need} {what} of {have}"
            for what, need, have, share in [
                ("LUTs", needed.luts, chip.luts, _MOST_LUTS),
                ("block RAMs", needed.brams, chip.brams, 1),
            ]
            if need > have * share
        ]

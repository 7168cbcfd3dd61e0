"""The constants and settings that size the golden model, the CPU path and every core."""

from dataclasses import dataclass
from typing import Literal, get_args

Background = Literal["eded", "ded"]

PIXEL_BITS = 8

# Camera shift
SHIFT_RANGE = 4
SHIFTS = (0, -1, 1, -2, 2, -3, 3, -4, 4)  # in order of preference
COLUMN_SUM_SHIFT = 4
ROW_SUM_SHIFT = 3
PROFILE_BITS = 8
PROFILE_COST_CAP = 15
CURVE_ROWS = 2  # apart, for the change in slope
SHIFT_MARGIN = 8
SHIFT_MARGIN_SHARE = 3  # a shift must also save 1 / 2**3 of the cost of no shift

# Flicker
BORDER_BITS = 4
BORDER = 1 << BORDER_BITS  # pixels at each end of a row
END_TRUST = 4  # the two ends together count as at most this many times the lesser's change
GAIN_BITS = 7
UNIT_GAIN = 1 << GAIN_BITS

# Thresholds that follow the picture
CONTRAST_BITS = 3
FULL_CONTRAST = 1 << CONTRAST_BITS
SAMPLE_STRIDE = 8
NOISE_CAP = 7  # a larger change counts as this much, since it is probably motion
NOISE_WEIGHT = 2

# Edges
KERNEL = 5
EDGE_BITS = 4
EDGE_PRESENT = 8  # code = EDGE_PRESENT + 2 * orientation + (1 if the response is negative)
ORIENTATIONS = 4

# Block matching
CELL = 4
SEARCH = 4
VOTE_WEIGHT = 2
MIN_CELL_PIXELS = 3
MIN_ORIENTATION_PIXELS = 2
SPEEDS = (1, 2, 4)
CODE_BITS = 4 * len(SPEEDS) + ORIENTATIONS

# Max filter and patches
POOL = 3
POOL_STRIDE = 2
FRAMES_PER_STEP = 2
PATCH = 4
PATCH_STEPS = 3  # a fourth gains little, and would outgrow the block RAM of an ECP5-25F
PATCH_PADDING = 1
PATCH_CODES = PATCH * PATCH * PATCH_STEPS
PATCH_BITS = PATCH_CODES * CODE_BITS

# Matching and classification
OVERLAP_WEIGHT = 3
MAX_MATCH = (OVERLAP_WEIGHT - 1) * PATCH_BITS
WEIGHT_BITS = 8
SCORE_BITS = 32
MAX_BIAS = 1 << 30
MAX_STATES = 4
NAT = 1 << 13  # the score by which odds grow e-fold
SOFT_RANGE = 3 * NAT  # two scores nearer than this add up to more than the greater
SOFT_SHIFT = 2

# Events
MAX_HOPS = 255  # the most that any of the rule's times may be
MAX_LEAK = 4095
THRESHOLD_STEP = 256

# Limits
SIZE_STEP = CELL * POOL_STRIDE
MIN_SIDE = 32
MAX_SIDE = 1024
MIN_FRAMES = FRAMES_PER_STEP * PATCH_STEPS + 1
MAX_PROTOTYPES = 4096  # keeps every score inside SCORE_BITS
MAX_CLASSES = 255


@dataclass(frozen=True)
class Config:
    """The recogniser's settings. The defaults here are the plain pipeline; training uses DEFAULT.

    width, height: the largest frame.
    prototypes: how many patches are learned.
    background: the rule that tells moving edges from still ones.
    stabilise: remove the camera's shift.
    edge_threshold, change_threshold: the least strength of an edge, and change of a moving pixel.
    min_patch_bits: the least motion in a patch.
    states: the phases of an action, which must come in order.
    adapt: lower both thresholds in dim or flat pictures, as far as their noise allows.
    deflicker: remove changes of light that cross a whole row.
    row_gain: expect light to multiply each row by a gain of its own, as rolling bands do.
    portrait: let an upright picture have the largest frame turned on its side.
    """

    width: int = 160
    height: int = 120
    prototypes: int = 512
    background: Background = "eded"
    stabilise: bool = True
    edge_threshold: int = 32
    change_threshold: int = 8
    min_patch_bits: int = 24
    states: int = 1
    adapt: bool = False
    deflicker: bool = False
    portrait: bool = False
    row_gain: bool = False

    def __post_init__(self) -> None:
        check_range("width", self.width, MIN_SIDE, MAX_SIDE, SIZE_STEP)
        check_range("height", self.height, MIN_SIDE, MAX_SIDE, SIZE_STEP)
        check_range("prototypes", self.prototypes, 1, MAX_PROTOTYPES)
        check_range("edge_threshold", self.edge_threshold, 0, 255)
        check_range("change_threshold", self.change_threshold, 0, 255)
        check_range("min_patch_bits", self.min_patch_bits, 1, 255)
        if self.background not in get_args(Background):
            raise ValueError(f"background must be 'eded' or 'ded', not {self.background!r}")
        check_range("states", self.states, 1, MAX_STATES)
        for name in ("stabilise", "adapt", "deflicker", "portrait", "row_gain"):
            if not isinstance(value := getattr(self, name), bool):
                raise ValueError(f"{name} must be True or False, not {value!r}")

    def fit_frame(self, width: int, height: int) -> tuple[int, int]:
        """The size at which a picture is processed: as large as fits, in about the same shape."""
        zoom = min(self.width / width, self.height / height)
        if self.portrait:
            zoom = max(zoom, min(self.height / width, self.width / height))

        def snap(side: int) -> int:
            return max(MIN_SIDE, int(side * zoom / SIZE_STEP + 0.5) * SIZE_STEP)

        return snap(width), snap(height)


def check_range(name: str, value: int, low: int, high: int, step: int = 1) -> None:
    if type(value) is not int or not low <= value <= high or value % step:
        kind = "a whole number" if step == 1 else f"a multiple of {step}"
        raise ValueError(f"{name} must be {kind} from {low} to {high}, not {value!r}")


DEFAULT = Config(prototypes=128, states=3, adapt=True, deflicker=True, portrait=True, row_gain=True)


def cells(pixels: int) -> int:
    """Cells along a side of `pixels`. The edge kernels use up one cell's worth."""
    return pixels // CELL - 1


def positions(pixels: int) -> int:
    """Max-filter outputs along a side of `pixels`."""
    return pixels // SIZE_STEP - 1


def strip_width(width: int) -> int:
    """Width of the left and right strips that show the camera's shift: a quarter, in cells."""
    return width // (4 * CELL) * CELL

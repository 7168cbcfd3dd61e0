"""What a build can hold, and how much logic it spends on speed."""

from dataclasses import dataclass
from typing import NamedTuple

from amaranth.utils import exact_log2

from eded.golden import config as c
from eded.golden.config import Config

# The cores multiply and divide by these sizes with shifts.
CELL_SHIFT = exact_log2(c.CELL)
SIZE_SHIFT = exact_log2(c.SIZE_STEP)


class Grade(NamedTuple):
    lanes: int  # pixels a clock
    search_rows: int  # rows of the motion search tried at once
    bands: int  # rows of cells that can wait for that search
    match_bits: int  # prototype bits read a clock
    engines: int  # patches matched at once
    frugal: bool  # large memories have one port, and no queue hides the matcher's time
    products: int = 1  # that the classifier adds a clock
    overlapped: bool = False  # the searches and the matcher work beside the streams that feed them


GRADES = {
    1: Grade(lanes=1, search_rows=1, bands=8, match_bits=c.CODE_BITS, engines=1, frugal=True),
    2: Grade(lanes=1, search_rows=3, bands=8, match_bits=c.PATCH_BITS, engines=1, frugal=False),
    3: Grade(lanes=2, search_rows=3, bands=8, match_bits=c.PATCH_BITS, engines=2, frugal=False),
    4: Grade(lanes=4, search_rows=9, bands=16, match_bits=c.PATCH_BITS, engines=4, frugal=False),
    5: Grade(
        lanes=8,
        search_rows=9,
        bands=32,
        match_bits=c.PATCH_BITS,
        engines=4,
        frugal=False,
        products=2,
        overlapped=True,
    ),
}
# The matcher's sweep must outlast its read-modify-write loop.
MIN_SWEEP = 4


@dataclass(frozen=True)
class Hardware:
    """The limits of a build. Any model within them loads at run time.

    `speed` trades area for throughput, from 1 (smallest) to 5, and never changes a result.
    """

    width: int = Config.width
    height: int = Config.height
    prototypes: int = Config.prototypes
    classes: int = 16
    stabilise: bool = True
    speed: int = 2
    motion_field: bool = False  # whether it can also send its cell codes to the host
    states: int = c.DEFAULT.states
    portrait: bool = True  # whether it also holds its largest frame turned on its side

    def __post_init__(self) -> None:
        Config(self.width, self.height, self.prototypes, stabilise=self.stabilise)
        c.check_range("prototypes", self.prototypes, MIN_SWEEP, c.MAX_PROTOTYPES)
        c.check_range("classes", self.classes, 2, c.MAX_CLASSES)
        c.check_range("states", self.states, 1, c.MAX_STATES)
        c.check_range("speed", self.speed, min(GRADES), max(GRADES))

    @classmethod
    def holding(cls, config: Config, classes: int, speed: int = speed) -> "Hardware":
        """The default build, grown where the model needs more."""
        return cls(
            max(cls.width, config.width),
            max(cls.height, config.height),
            max(cls.prototypes, config.prototypes),
            max(cls.classes, classes),
            speed=speed,
            states=max(cls.states, config.states),
        )

    @classmethod
    def snug(cls, config: Config, classes: int, speed: int = speed) -> "Hardware":
        """The build that just holds the model."""
        sizes = config.width, config.height, max(config.prototypes, MIN_SWEEP), classes
        return cls(*sizes, config.stabilise, speed, states=config.states, portrait=config.portrait)

    @property
    def grade(self) -> Grade:
        return GRADES[self.speed]

    @property
    def lanes(self) -> int:
        return self.grade.lanes

    @property
    def cells_a_beat(self) -> int:
        return -(-self.lanes // c.CELL)

    @property
    def widest(self) -> int:
        return max(self.width, self.height) if self.portrait else self.width

    @property
    def tallest(self) -> int:
        return max(self.width, self.height) if self.portrait else self.height

    def shortfalls(self, config: Config, classes: int) -> list[str]:
        """Each way in which a model is too much for this build."""
        found = [
            f"{what} is {needed} but the build holds {held}"
            for what, needed, held in [
                ("its width", config.width, self.width),
                ("its height", config.height, self.height),
                ("its number of prototypes", config.prototypes, self.prototypes),
                ("its number of states", config.states, self.states),
                ("its number of classes", classes, self.classes),
            ]
            if needed > held
        ]
        turned_fits = config.height <= self.width and config.width <= self.height
        if config.portrait and not (self.portrait or turned_fits):
            found.append("it turns its frame for upright video, which the build cannot")
        if config.stabilise and not self.stabilise:
            found.append("it removes camera shift, which the build leaves out")
        return found

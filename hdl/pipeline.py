"""The recogniser: pixels in, results out."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from eded.golden import config as c
from eded.golden.parameters import Parameters
from eded.hdl import streams
from eded.hdl.alignment import Aligner
from eded.hdl.background import Background
from eded.hdl.classifier import Classifier
from eded.hdl.core import Core
from eded.hdl.delay import FrameDelay
from eded.hdl.field import FieldOutlet
from eded.hdl.hardware import Hardware
from eded.hdl.lines import Lines
from eded.hdl.matching import Matcher
from eded.hdl.motion import Motion
from eded.hdl.patches import Patches
from eded.hdl.plumbing import Queue, Skid, chain
from eded.hdl.pooling import MaxFilter
from eded.hdl.settings import prototype_bytes, weight_bytes
from eded.hdl.window import Window


class Pipeline(Core):
    """Every stage may stall the one before it, and none drops anything.

    With `baked`, the memories hold that model from power-up. Loading another still works.
    With `sliding`, each result covers the last four hops.
    """

    def __init__(
        self, hardware: Hardware, baked: Parameters | None = None, *, sliding: bool = False
    ) -> None:
        super().__init__(
            hardware,
            streams.pixels(hardware.lanes),
            streams.RESULTS,
            prototypes=In(streams.BYTES),
            weights=In(streams.BYTES),
        )
        smallest = hardware.grade.frugal and not hardware.stabilise
        self.aligner = FrameDelay(hardware) if smallest else Aligner(hardware)
        self.background = Background(hardware)
        self.motion = Motion(hardware)
        self.max_filter = MaxFilter(hardware)
        self.patches = Patches(hardware)
        self.matcher = Matcher(hardware, prototype_bytes(baked) if baked else b"")
        self.window = Window(hardware) if sliding else None
        self.classifier = Classifier(hardware, weight_bytes(baked) if baked else b"")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware = self.hardware
        positions = c.positions(hardware.width) * c.positions(hardware.height)
        queued = self.window or not hardware.grade.frugal  # a camera cannot wait for the matcher
        outlet = FieldOutlet(hardware) if hardware.motion_field else None
        cores = {
            "aligner": self.aligner,
            "lines": Lines(hardware),
            "background": self.background,
            "edge_skid": Skid(streams.edge_pairs(hardware.lanes)),
            "motion": self.motion,
            "outlet": outlet,
            "max_filter": self.max_filter,
            # A step's patches are matched while the next step queues here.
            "steps": Queue(streams.CODES, positions) if queued else None,
            "patches": self.patches,
            "patch_skid": Skid(streams.PATCHES) if not hardware.grade.frugal else None,
            "matcher": self.matcher,
            "window": self.window,
            "classifier": self.classifier,
        }
        present = {name: core for name, core in cores.items() if core is not None}
        results = outlet.results if outlet else wiring.flipped(self.o)
        chain(m, wiring.flipped(self.i), results, **present)
        if outlet:
            wiring.connect(m, outlet.out, wiring.flipped(self.o))
        wiring.connect(m, wiring.flipped(self.prototypes), self.matcher.load)
        wiring.connect(m, wiring.flipped(self.weights), self.classifier.load)
        self.share_settings(m, *(core for core in present.values() if isinstance(core, Core)))
        return m

"""The recogniser: pixels in, results out."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from eded.golden import config as c
from eded.golden.parameters import Parameters
from eded.hdl import streams
from eded.hdl.alignment import Aligner
from eded.hdl.background import Background
from eded.hdl.classifier import Classifier
from eded.hdl.contrast import Contrast
from eded.hdl.core import Core
from eded.hdl.delay import FrameDelay
from eded.hdl.field import FieldOutlet
from eded.hdl.flicker import Deflicker
from eded.hdl.hardware import Hardware
from eded.hdl.lines import Lines
from eded.hdl.matching import Matcher
from eded.hdl.motion import Motion
from eded.hdl.patches import Patches
from eded.hdl.plumbing import Queue, Skid, chain
from eded.hdl.pooling import MaxFilter
from eded.hdl.serial import SerialBackground
from eded.hdl.settings import prototype_bytes, weight_bytes

_QUEUED_BEATS = 32 * c.PATCH**2  # of patches, which are found in bursts


class Pipeline(Core):
    """Every stage may stall the one before it, and none drops anything.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    baked: A model that the memories hold from power-up. Loading another still works.
    live: Whether the source cannot wait, so that every grade queues a step behind the matcher.

    Ports
    -----
    i: Pixels, `lanes` a beat in raster order.
    o: A result for each hop.
    prototypes, weights: In. The model's two streams of bytes.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(
        self, hardware: Hardware, baked: Parameters | None = None, *, live: bool = False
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
        self.deflicker = Deflicker(hardware)
        self.background = (SerialBackground if hardware.grade.frugal else Background)(hardware)
        self.motion = Motion(hardware)
        self.max_filter = MaxFilter(hardware)
        self.patches = Patches(hardware)
        self.matcher = Matcher(hardware, prototype_bytes(baked) if baked else b"")
        self.queued = live or not hardware.grade.frugal
        self.classifier = Classifier(hardware, weight_bytes(baked) if baked else b"")

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware = self.hardware
        positions = c.positions(hardware.width) * c.positions(hardware.height)
        outlet = FieldOutlet(hardware) if hardware.motion_field else None
        contrast, frugal = Contrast(hardware), hardware.grade.frugal
        overlapped = hardware.grade.overlapped

        def skid(signature: stream.Signature) -> Skid | None:
            """Only a fast clock needs its stalls registered."""
            return None if frugal else Skid(signature)

        cores = {
            "aligner": self.aligner,
            "aligned_skid": skid(streams.pairs(hardware.lanes)),
            "deflicker": self.deflicker,
            "contrast": contrast,
            "contrast_skid": skid(streams.pairs(hardware.lanes)),
            "lines": None if frugal else Lines(hardware),
            "background": self.background,
            "edge_skid": skid(streams.edge_pairs(hardware.lanes)),
            "motion": self.motion,
            "outlet": outlet,
            "max_filter": self.max_filter,
            # A step's patches are matched while the next step queues here.
            "steps": Queue(streams.CODES, positions) if self.queued else None,
            "patches": self.patches,
            "patch_queue": Queue(streams.PATCHES, _QUEUED_BEATS) if overlapped else None,
            "patch_skid": skid(streams.PATCHES),
            "matcher": self.matcher,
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
        m.d.comb += self.background.settings.eq(contrast.adapted)
        if not frugal:  # the serial core stalls its input for as long as it is stalled itself
            m.d.comb += contrast.busy.eq(self.background.busy)
        return m

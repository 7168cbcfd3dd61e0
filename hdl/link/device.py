"""The recogniser behind the link: bytes in, bytes out."""

from amaranth import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.hdl import streams
from eded.hdl.hardware import CELL_SHIFT, Hardware
from eded.hdl.link.framer import Framer
from eded.hdl.link.parser import Event, Parser
from eded.hdl.link.protocol import VERSION, Kind
from eded.hdl.link.replies import Replies
from eded.hdl.pipeline import Pipeline
from eded.hdl.plumbing import Counter, chain, shifted_in, taken
from eded.hdl.settings import SETTINGS, Geometry, settings_fit


class Device(wiring.Component):
    """Runs the pipeline from a good START packet until a packet is damaged, lost or repeated.

    So a result can only come from a clip that arrived whole. `buffer` is how many bytes the
    transport holds if it cannot push back, and it pulses `lost` for each that it drops.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    buffer: As above, or 0 if the transport can push back.

    Ports
    -----
    i, o: Bytes from and to the host.
    lost: In, for each byte that the transport drops.
    running: Out, while the pipeline runs.
    """

    def __init__(self, hardware: Hardware, buffer: int = 0) -> None:
        self.hardware, self.buffer = hardware, buffer
        self.pipeline = Pipeline(hardware)
        super().__init__(
            {"i": In(streams.BYTES), "o": Out(streams.BYTES), "lost": In(1), "running": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, pipeline, running = self.hardware, self.pipeline, self.running
        m.submodules.parser = parser = Parser()
        m.submodules.pipeline = ResetInserter(~running)(pipeline)
        replies = Replies()
        wiring.connect(m, wiring.flipped(self.i), parser.i)
        chain(m, pipeline.o, wiring.flipped(self.o), replies=replies, framer=Framer())

        packet, status, settings = parser.o.p, replies.status, Signal(SETTINGS)
        is_byte = parser.o.valid & (packet.event == Event.BYTE)
        is_good = parser.o.valid & (packet.event == Event.GOOD)
        is_bad = parser.o.valid & (packet.event == Event.BAD)
        in_order = packet.sequence == (replies.sequence + 1)[:8]
        starts = packet.kind == Kind.START
        fits = Signal()
        m.d.sync += fits.eq(settings_fit(settings, hardware))

        with m.If(is_byte & starts):
            m.d.sync += [settings.eq(shifted_in(settings, packet.byte)), running.eq(0)]
        fault = is_bad | is_good & running & ~starts & ~in_order
        with m.If(taken(parser.o)):
            with m.If(is_good):
                m.d.sync += replies.sequence.eq(packet.sequence)
            with m.If(is_good & starts):
                m.d.sync += running.eq(fits)
            with m.If(fault):
                m.d.sync += [running.eq(0), status.bad_packets.eq(status.bad_packets + 1)]
        m.d.sync += replies.request.eq(
            taken(parser.o) & (fault | is_good & (packet.kind == Kind.PING))
        )
        with m.If(self.lost):
            m.d.sync += status.lost_bytes.eq(status.lost_bytes + 1)

        for port, kind in [
            (pipeline.prototypes, Kind.PROTOTYPES),
            (pipeline.weights, Kind.WEIGHTS),
        ]:
            # Neither ever stalls.
            m.d.sync += [
                port.p.eq(packet.byte),
                port.valid.eq(running & is_byte & (packet.kind == kind)),
            ]
        self._feed_pixels(
            m,
            packet,
            running,
            is_pixel=is_byte & (packet.kind == Kind.PIXELS),
            is_end=is_good & in_order & (packet.kind == Kind.END),
            ready=parser.o.ready,
        )
        self._count_clocks(m, status.clocks, running)

        sizes = Geometry(m, settings, hardware)
        items = sizes.fixed(
            sizes.prototypes + sizes.classes + 1, hardware.prototypes + hardware.classes + 1
        )
        if hardware.motion_field:
            cells = sizes.fixed((sizes.width >> CELL_SHIFT) - 1, c.cells(hardware.widest))
            items = Mux(settings.motion_field, cells, items)
            m.d.comb += status.motion_field.eq(1)
        m.d.comb += [
            pipeline.settings.eq(settings),
            replies.items.eq(items),
            status.version.eq(VERSION),
            status.columns.eq(hardware.width // c.SIZE_STEP),
            status.rows.eq(hardware.height // c.SIZE_STEP),
            status.classes.eq(hardware.classes),
            status.prototypes.eq(hardware.prototypes),
            status.speed.eq(hardware.speed),
            status.stabilise.eq(hardware.stabilise),
            status.last_state.eq(hardware.states - 1),
            status.portrait.eq(hardware.portrait),
            status.running.eq(running),
            status.buffer.eq(self.buffer),
        ]
        return m

    def _feed_pixels(
        self,
        m: Module,
        packet: data.View,
        running: Value,
        is_pixel: Value,
        is_end: Value,
        ready: Value,
    ) -> None:
        """Gather bytes into beats. While stopped, they are thrown away."""
        video, lane = self.pipeline.i, Counter(m, self.hardware.lanes - 1)
        m.d.comb += ready.eq(~video.valid | video.ready)
        with m.If(ready):
            m.d.sync += [video.valid.eq(is_end | is_pixel & lane.is_last), video.p.end.eq(is_end)]
            with m.If(is_pixel):
                lane.step()
                m.d.sync += video.p.pixels.eq(shifted_in(video.p.pixels, packet.byte))
        with m.If(~running):
            lane.restart()
            m.d.sync += video.valid.eq(0)

    def _count_clocks(self, m: Module, clocks: Value, running: Value) -> None:
        results, timing = self.pipeline.o, Signal()
        with m.If(timing):
            m.d.sync += clocks.eq(clocks + 1)
        with m.Elif(self.pipeline.i.valid):
            m.d.sync += [clocks.eq(1), timing.eq(1)]
        with m.If(~running | results.valid & results.p.final):
            m.d.sync += timing.eq(0)

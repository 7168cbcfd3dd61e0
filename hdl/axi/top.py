"""The exported core: video in, registers out."""

from amaranth import ClockDomain, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from eded.golden import config as c
from eded.golden.config import Config
from eded.golden.parameters import Parameters
from eded.golden.scaler import Scaling
from eded.hdl import streams
from eded.hdl.axi.control import SETTING_REGISTERS, Control
from eded.hdl.axi.lite import LITE, RegisterFile
from eded.hdl.axi.loader import Loader
from eded.hdl.axi.registers import REGISTERS, reset_values
from eded.hdl.axi.results import Results
from eded.hdl.axi.scaler import StreamScaler
from eded.hdl.axi.video import Gate, beats
from eded.hdl.hardware import Hardware
from eded.hdl.pipeline import Pipeline
from eded.hdl.plumbing import Queue, Skid, chain, taken
from eded.hdl.settings import pack_settings

QUEUED_ROWS = 4  # behind the scaler, for the pipeline's pause between frames


class AxiCore(wiring.Component):
    """Runs the baked model, which must fit the hardware, from reset.

    A fault resets the pipeline, so its clip has no result.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    config, parameters: The baked model.
    scaling: Puts a scaler in front, which takes a camera's frames a pixel a beat.

    Ports
    -----
    aclk, aresetn: The clock, and its reset, active low.
    s_axis_*: Video, as AXI4-Stream.
    s_axi_*: The registers, as AXI4-Lite.
    irq: High while an enabled bit of EVENTS is set.
    """

    def __init__(
        self,
        hardware: Hardware,
        config: Config,
        parameters: Parameters,
        scaling: Scaling | None = None,
    ) -> None:
        classes = len(parameters.bias)
        self.hardware, self.parameters, self.scaling = hardware, parameters, scaling
        self._reset_values = reset_values(hardware, config, parameters, scaling)
        self.lanes = self._reset_values["build"]["lanes"]
        hop, frame = parameters.rule.clip_hop, scaling or config
        self._settings = pack_settings(config, classes, frame.width, frame.height, hop)
        super().__init__(
            {
                "aclk": In(1),
                "aresetn": In(1),
                "s_axis_tdata": In(self.lanes * c.PIXEL_BITS),
                "s_axis_tuser": In(1),
                "s_axis_tlast": In(1),
                "s_axis_tvalid": In(1),
                "s_axis_tready": Out(1),
                **{f"s_axi_{name}": member.flip() for name, member in LITE.members.items()},
                "irq": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, scaling = self.hardware, self.scaling
        m.domains.sync = sync = ClockDomain(local=True)
        m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        m.submodules.registers = registers = RegisterFile(self._reset_values)
        for name, member in LITE.members.items():
            outer, inner = getattr(self, f"s_axi_{name}"), getattr(registers.bus, name)
            m.d.comb += inner.eq(outer) if member.flow == Out else outer.eq(inner)

        # Everything between the video port and the results is reset whenever it is not `working`.
        m.submodules.control = control = Control(hardware, self._settings, scaling)
        work, working = Module(), control.working
        m.submodules.work = work
        work.domains.sync = inner_sync = ClockDomain("sync", local=True)
        work.d.comb += [inner_sync.clk.eq(self.aclk), inner_sync.rst.eq(~self.aresetn | ~working)]
        m.submodules.results = results = Results(hardware)
        pipeline, gate = Pipeline(hardware, self.parameters), Gate(hardware, scaling)
        work.submodules.loader = loader = Loader(hardware)
        video, pixels = beats(self.lanes).create(), streams.pixels(hardware.lanes)
        shrinking = {}
        if scaling:
            shrinking["scaler"] = StreamScaler(scaling, hardware.lanes)
            shrinking["rows"] = Queue(pixels, QUEUED_ROWS * scaling.width // hardware.lanes)
        chain(
            work,
            video,
            results.i,
            video_skid=Skid(beats(self.lanes)),
            gate=gate,
            **shrinking,
            pixel_skid=Skid(pixels),
            pipeline=pipeline,
        )
        wiring.connect(m, loader.prototypes, pipeline.prototypes)
        wiring.connect(m, loader.weights, pipeline.weights)

        command, events = control.command, Signal(REGISTERS["events"].layout)
        value, status = registers.value, control.status
        faulty = working & gate.fault.as_value().any()
        with m.If(registers.written["command"]):
            m.d.comb += command.eq(registers.word)
        m.d.comb += [
            *(getattr(control, name).eq(value[name]) for name in SETTING_REGISTERS),
            *(core.settings.eq(control.settings) for core in (pipeline, gate, loader)),
            control.faulty.eq(faulty),
            control.loaded.eq(loader.whole),
            value["status"].eq(status),
            gate.seek.eq(control.seek),
            gate.length.eq(value["length"]),
            gate.end.eq(command.end),
            video.p.tdata.eq(self.s_axis_tdata),
            video.p.tuser.eq(self.s_axis_tuser),
            video.p.tlast.eq(self.s_axis_tlast),
            video.valid.eq(self.s_axis_tvalid & status.running),
            # A stopped core discards video, so that it never blocks the source.
            self.s_axis_tready.eq(~status.running | working & video.ready),
            loader.i.p.eq(registers.word),
            registers.busy.eq(control.settling | loader.i.valid),
            results.enable.eq(working & ~faulty),
            results.stream.eq(control.settings.stream),
            results.index.eq(registers.index),
            value["scores"].eq(results.score),
            value["matches"].eq(results.match),
            value["frames"].eq(gate.frames),
        ]
        with m.If(registers.written["model_data"] & status.loading):
            m.d.sync += loader.i.valid.eq(1)
        with m.Elif(loader.i.ready | ~working):
            m.d.sync += loader.i.valid.eq(0)
        with m.If(taken(gate.o) & gate.o.p.end & working):
            m.d.sync += value["clip_frames"].eq(gate.frames)
        for name, happened in [
            ("results", results.done),
            ("faults", faulty),
            ("discarded", self.s_axis_tvalid & ~status.running | working & gate.skipped),
        ]:
            with m.If(happened):
                m.d.sync += value[name].eq(value[name].value + 1)

        cleared = Mux(registers.written["events"], registers.word, 0)
        m.d.comb += events.eq(value["events"].as_value() & ~cleared)
        m.d.sync += [
            value["events"].eq(events.as_value() | Mux(working, gate.fault.as_value(), 0)),
            self.irq.eq((value["events"].as_value() & value["irq_enable"].as_value()).any()),
        ]
        with m.If(control.refused):
            m.d.sync += value["events"].refused.eq(1)
        label = results.i.p.value[: len(value["action"].index)]
        with m.If(results.done & results.stream & (label != streams.NO_LABEL)):
            m.d.sync += [
                value["action"].index.eq(label),
                value["action"].count.eq(value["action"].count + 1),
                value["events"].action.eq(1),
            ]
        with m.If(faulty | command.start | command.load):
            m.d.sync += [value["label"].eq(streams.NO_LABEL), value["events"].done.eq(0)]
        with m.Elif(results.done):
            m.d.sync += [
                value["label"].index.eq(label),
                value["label"].valid.eq(1),
                value["events"].done.eq(1),
                value["events"].overrun.eq(events.overrun | events.done),
            ]
        return m

"""The integer classifier: chains of states, joined by a soft maximum."""

from collections.abc import Iterator
from contextlib import contextmanager

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In

from eded.golden import config as c
from eded.hdl import accumulator, streams
from eded.hdl.accumulator import Accumulator
from eded.hdl.core import Core
from eded.hdl.events import Trigger
from eded.hdl.hardware import Hardware
from eded.hdl.plumbing import Counter, ram, taken
from eded.hdl.settings import NO_ACTION, weight_count
from eded.hdl.streams import Item

_TRIGGER_CLOCKS = 9


class Classifier(Core):
    """Advances the chains by a hop, and labels it: `golden.classify`, or `golden.events.follow`.

    Each hop reads those bytes once from first to last, so they need no addresses and the rule
    needs no registers. Every hop takes the same time, which `clocks` gives.

    Parameters
    ----------
    hardware: The build's sizes and speed grade.
    init: The memory's `weight_bytes` at power-up.

    Ports
    -----
    i: A hop's matches.
    o: Those matches, the scores and a label. With the setting `stream` the label is the hop's
        event. Otherwise it is the label of the clip so far.
    load: `weight_bytes`, after a reset and before any match, unless they are there from `init`.
    settings: In. The model's settings and the frame's size.
    """

    def __init__(self, hardware: Hardware, init: bytes = b"") -> None:
        self.init = init
        super().__init__(hardware, streams.MATCHES, streams.RESULTS, load=In(streams.BYTES))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        hardware, sizes, stream = self.hardware, self.geometry(m), self.settings.stream
        grade = hardware.grade
        m.submodules.accumulator = adder = Accumulator(grade.frugal, grade.products)
        m.submodules.trigger = trigger = Trigger(hardware.classes)
        prototype, which = (
            Counter(m, sizes.fixed(count - 1, most - 1), most - 1)
            for count, most in [
                (sizes.prototypes, hardware.prototypes),
                (sizes.classes, hardware.classes),
            ]
        )
        state = Counter(m, sizes.last_state, hardware.states - 1)

        rewind, skip, settled = Signal(), Signal(), Signal()
        in_pairs = grade.products > 1
        stride = Signal(range(3)) if in_pairs else 1
        byte, *after = self._weights(m, rewind, adder.next_byte | skip | taken(trigger.i), stride)
        m.d.sync += settled.eq(~taken(trigger.i))

        # One memory holds the hop's matches, the chains, and this hop's and the last's top score.
        chain, bank = Cat(state.value, which.value), Signal()
        chains_at = 1 << max(len(prototype.value), len(chain) + 1)
        tops_at = chains_at | 1 << len(chain)
        read, write = ram(m, "words", c.SCORE_BITS, tops_at + 2)
        match, this_chain = prototype.value, chains_at | chain
        top, last_top = tops_at | bank, tops_at | ~bank
        # The total is 0 while a match or a label goes by.
        passing = Signal.like(self.i.p.match)
        m.d.comb += [
            self.o.p.value.eq(adder.total | passing),
            write.data.eq(self.o.p.value),
            write.addr.eq(read.addr),
            adder.word.eq(read.data),
            adder.byte.eq(byte),
            adder.last_word.eq(prototype.is_last),
        ]
        with m.If(self.i.ready if in_pairs else adder.next_word | self.i.ready):
            prototype.step()
        weighed = self._pairs(m, adder, prototype, after[0], stride) if in_pairs else match

        hop = trigger.i.p
        live, over, is_action, accepted = Signal(), Signal(), Signal(), Signal()
        leads, negative = Signal(), adder.total[-1]
        advancing, whole_clip = Signal(), self.settings.hop == 0
        m.d.sync += advancing.eq(hop.moving | whole_clip)
        moving, last = Signal(), Signal()
        leader, opposite = Signal.like(hop.leader), Signal.like(hop.leader)
        scored = (live | moving) & over
        m.d.comb += [
            hop.time.eq(byte),
            hop.leader.eq(leader),
            hop.opposite.eq(opposite),
            hop.moving.eq(moving),
            hop.rose.eq(moving & ~(live & negative)),
            hop.convincing.eq(scored & is_action),
            hop.last.eq(last),
        ]

        @contextmanager
        def adding(name: str, then: str, when: Value | int = 1, **command: int) -> Iterator[None]:
            with m.State(name):
                m.d.comb += [adder.command[field].eq(1) for field in command]
                m.d.comb += adder.command.enable.eq(when)
                with m.If(adder.done):
                    m.next = then
                yield

        def add_word(
            name: str, address: Value, then: str, when: Value | int = 1, **how: int
        ) -> None:
            with adding(name, then, when, word=1, **how):
                m.d.comb += read.addr.eq(address)

        def add_number(name: str, then: str, when: Value) -> None:
            with adding(name, then, when, number=1):
                pass

        def send(item: Item, then: str, valid: Value | int = 1) -> None:
            m.d.comb += [self.o.valid.eq(valid), self.o.p.item.eq(item)]
            with m.If(taken(self.o)):
                m.next = then

        with m.FSM():
            with m.State("START"):
                m.d.comb += adder.clear.eq(1)
                m.d.sync += [moving.eq(0), bank.eq(~bank)]
                m.next = "SEND MATCH"
            with m.State("SEND MATCH"):
                m.d.comb += [passing.eq(self.i.p.match), read.addr.eq(match), write.en.eq(1)]
                send(Item.MATCH, "TAKE MATCH", self.i.valid)
            with m.State("TAKE MATCH"):
                m.d.comb += [self.i.ready.eq(1), rewind.eq(1)]
                m.d.sync += [moving.eq(moving | self.i.p.match.any()), last.eq(self.i.p.final)]
                m.next = "SEND MATCH"
                with m.If(self.i.p.last):
                    m.next = "WEIGH"

            # With old = chain − leak, a state is soft_maximum(reached + evidence − old, 0) + old.
            with adding("WEIGH", "BIAS", products=1):
                m.d.comb += read.addr.eq(weighed)
            add_number("BIAS", "PLUS LEAK", advancing)
            add_number("PLUS LEAK", "MINUS CHAIN", advancing & stream)
            add_word("MINUS CHAIN", this_chain, "SOFTEN", advancing & live, invert=1, carry=1)
            with adding("SOFTEN", "PLUS CHAIN", advancing & live, soften=1):
                pass
            add_word("PLUS CHAIN", this_chain, "MINUS LEAK", live)
            add_number("MINUS LEAK", "KEEP CHAIN", advancing & stream)
            with m.State("KEEP CHAIN"):
                m.d.comb += [read.addr.eq(this_chain), write.en.eq(1)]
                m.d.comb += adder.clear.eq(~advancing & ~state.is_last)
                state.step()
                m.next = "WEIGH"
                with m.If(state.is_last):
                    m.next = "SEND SCORE"

            with m.State("SEND SCORE"):
                send(Item.SCORE, "MINUS TOP")
            # Less 1, so that the first of equal scores wins.
            add_word("MINUS TOP", top, "PLUS TOP", invert=1)
            with adding("PLUS TOP", "RANK", word=1, carry=1):
                m.d.comb += read.addr.eq(top)
                with m.If(adder.starting):
                    m.d.sync += leads.eq(which.is_first | ~negative)
            with m.State("RANK"):
                m.d.comb += [read.addr.eq(top), write.en.eq(leads), adder.clear.eq(1), skip.eq(1)]
                with m.If(leads):
                    m.d.sync += [
                        leader.eq(which.value),
                        opposite.eq(byte),
                        is_action.eq(byte != NO_ACTION),
                    ]
                which.step()
                m.next = "WEIGH"
                with m.If(which.is_last):
                    m.next = "TOP"

            add_word("TOP", top, "LABEL THRESHOLD")
            add_number("LABEL THRESHOLD", "EVENT THRESHOLD", ~stream)
            add_number("EVENT THRESHOLD", "RISE", stream)
            with adding("RISE", "MINUS LAST TOP", number=1), m.If(adder.starting):
                m.d.sync += over.eq(~negative)
            add_word("MINUS LAST TOP", last_top, "TRIGGER", invert=1)
            with m.State("TRIGGER"):
                m.d.comb += [trigger.i.valid.eq(settled), trigger.o.ready.eq(1)]
                with m.If(trigger.o.valid):
                    emptied = Mux(stream, trigger.o.p.emptied, last)
                    m.d.comb += adder.clear.eq(1)
                    m.d.sync += [
                        accepted.eq(Mux(stream, trigger.o.p.event, scored)),
                        live.eq((live | moving) & ~emptied),
                    ]
                    m.next = "SEND LABEL"
            with m.State("SEND LABEL"):
                m.d.comb += [
                    passing.eq(Mux(accepted, leader, streams.NO_LABEL)),
                    self.o.p.final.eq(last),
                ]
                send(Item.LABEL, "START")
        return m

    def _pairs(
        self, m: Module, adder: Accumulator, prototype: Counter, byte: Value, stride: Signal
    ) -> Value:
        """Give the adder each odd prototype's match and weight. Returns the even one beside it."""
        count, most = self.geometry(m).prototypes, (self.hardware.prototypes - 1) // 2
        pair = Counter(m, self.geometry(m).fixed((count - 1) >> 1, most), most)
        with m.If(adder.next_word):
            pair.step()
        read, write = ram(m, "odd_matches", streams.MATCH, most + 1)
        m.d.comb += [
            # An even prototype leaves a 0, in case it is the last.
            write.addr.eq(prototype.value[1:]),
            write.data.eq(Mux(prototype.value[0], self.i.p.match, 0)),
            write.en.eq(self.i.ready),
            read.addr.eq(pair.value),
            adder.second_word.eq(read.data),
            adder.second_byte.eq(byte),
            adder.last_word.eq(pair.is_last),
            stride.eq(Mux(adder.next_word & ~(pair.is_last & count[0]), 2, 1)),
        ]
        return pair.value << 1

    def _weights(self, m: Module, rewind: Value, step: Value, stride: Value | int) -> list[Value]:
        """The byte at a pointer, and the next if products come in pairs, a clock later.

        Loading moves the same pointer.
        """
        hardware = self.hardware
        depth = weight_count(hardware.prototypes, hardware.states, hardware.classes)
        read, write = ram(m, "weights", c.WEIGHT_BITS, depth, init=self.init, one_port=True)
        address = Signal.like(read.addr)
        with m.If(rewind):
            m.d.sync += address.eq(0)
        with m.Elif(step | self.load.valid):
            m.d.sync += address.eq(address + stride)
        m.d.comb += [
            self.load.ready.eq(1),
            write.addr.eq(address),
            write.data.eq(self.load.p),
            write.en.eq(self.load.valid),
            read.addr.eq(address),
            read.en.eq(~self.load.valid),
        ]
        if hardware.grade.products == 1:
            return [read.data]
        ahead, copy = ram(m, "next_weights", c.WEIGHT_BITS, depth, init=self.init)
        m.d.comb += [
            copy.addr.eq(address),
            copy.data.eq(self.load.p),
            copy.en.eq(self.load.valid),
            ahead.addr.eq(address + 1),
        ]
        return [read.data, ahead.data]


def clocks(hardware: Hardware) -> int:
    """The time from a hop's last match to its label, for a model that fills the build."""
    grade = hardware.grade
    state = accumulator.clocks(grade, products=hardware.prototypes, numbers=3, others=3) + 1
    ranking = accumulator.clocks(grade, others=2) + 2
    deciding = accumulator.clocks(grade, numbers=3, others=2) + _TRIGGER_CLOCKS
    return hardware.classes * (hardware.states * state + ranking) + deciding

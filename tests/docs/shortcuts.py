"""Following the manual without waiting: for a camera, or for training."""

import math
from contextlib import nullcontext

import numpy as np

from eded.host.live import feed
from eded.host.live.sources import Connection
from eded.host.methods.default import learning
from eded.host.video import Timeline


def play(monkeypatch, film):
    """Every source gives the grey frames of `film(rate)` as fast as they are taken, and ends."""

    def connect(source, rate, colour):
        frames = (np.dstack([frame] * 3) if colour else frame for frame in film(rate))
        return nullcontext(Connection(frames, Timeline(), recording=True))

    monkeypatch.setattr(feed, "connect", connect)
    monkeypatch.setattr(feed, "ask_permission", lambda source, notify: None)
    monkeypatch.setattr(feed, "MAX_LAG", math.inf)
    monkeypatch.setattr(feed.Feed, "_sleep_until", lambda self, moment: None)


def hurry(monkeypatch):
    """The default method learns only briefly, for calls whose accuracy does not matter."""
    monkeypatch.setattr(learning, "_BATCHES", (20, 20))

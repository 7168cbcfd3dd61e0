"""Writes an Amaranth design as a C++ struct that simulates it a clock at a time."""

from eded.sim.cxx.modules import convert

__all__ = ["convert"]

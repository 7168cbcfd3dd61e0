"""A design as Verilog for people to read: a module for each component, with the source's names.

Amaranth's own output is a netlist of numbered wires, whose ports are whatever nets cross between
modules. This package works from the statements, through private parts of Amaranth 0.5.
"""

from eded.hdl.verilog.modules import convert
from eded.hdl.verilog.names import KEYWORDS

__all__ = ["KEYWORDS", "convert"]

"""The specification: the recogniser in plain integer NumPy. docs/algorithm.md gives the idea.

Frames are uint8 [y, x], with x running right and y down. Every shift and division rounds down.
"""

from eded.golden.classifier import Result, classify
from eded.golden.config import DEFAULT, Config
from eded.golden.parameters import Parameters, Rule
from eded.golden.pipeline import Trace, describe, detect, recognise, trace

__all__ = [
    "DEFAULT",
    "Config",
    "Parameters",
    "Result",
    "Rule",
    "Trace",
    "classify",
    "describe",
    "detect",
    "recognise",
    "trace",
]

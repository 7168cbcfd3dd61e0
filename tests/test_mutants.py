"""The list of faults keeps up with the cores. `python -m tests.mutants` puts the faults in."""

import pytest

from tests.mutants import FAULTS, HDL, WITHOUT_LOGIC, cores, shuffled, stale
from tests.package import ROOT


@pytest.mark.parametrize("name", cores())
def test_each_core_has_a_fault_that_fits_its_source_and_names_a_bench(name):
    assert stale(name) is None
    text, fault, bench = FAULTS[name]
    assert fault != text
    compile((HDL / name).read_text(encoding="utf-8").replace(text, fault), name, "exec")
    file, _, test = bench.partition("[")[0].partition("::")
    source = (ROOT / "tests" / file).read_text(encoding="utf-8")
    assert not test or f"def {test}(" in source


@pytest.mark.parametrize("name", sorted(WITHOUT_LOGIC))
def test_a_file_that_needs_no_fault_holds_no_core(name):
    assert "def elaborate" not in (HDL / name).read_text(encoding="utf-8")


def test_a_seed_fixes_the_order_and_every_core_gets_to_go_first():
    names = cores()
    assert shuffled(names, "a") == shuffled(names, "a")
    assert {shuffled(names, str(seed))[0] for seed in range(1000)} == set(names)

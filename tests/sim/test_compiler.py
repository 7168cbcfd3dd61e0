"""The cache of compiled simulators."""

from amaranth import Module
from amaranth.lib import wiring

from eded.sim.compiler import load_exact


class Wire(wiring.Component):
    i: wiring.In(1)
    o: wiring.Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.o.eq(self.i)
        return m


def test_a_damaged_library_is_built_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EDED_CACHE", str(tmp_path))
    (harness := tmp_path / "harness.cc").write_text(
        'extern "C" __attribute__((visibility("default"))) int answer() { return 42; }'
    )
    load_exact(Wire(), harness)
    load_exact(Wire(), harness)
    assert capsys.readouterr().err.count("Compiling") == 1
    (library,) = tmp_path.glob("*.so")
    whole = library.read_bytes()
    library.unlink()  # this process has it mapped
    library.write_bytes(whole[:5000])
    assert load_exact(Wire(), harness).answer() == 42
    assert library.stat().st_size == len(whole)

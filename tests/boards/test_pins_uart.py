"""The UART top levels at their pins, under the real driver and pyserial."""

from contextlib import closing
from dataclasses import replace
from itertools import chain, count

import pytest

from eded.boards import BOARDS, find_board, ports
from eded.errors import EdedError
from eded.hdl.link.protocol import DELIMITER, Kind
from eded.hdl.link.uart import MIN_CLOCKS_PER_BIT
from eded.host.backends import open_backend
from eded.host.backends.device import Driver
from eded.host.backends.link import Link
from eded.host.video.writing import write_video
from eded.sim.pins.terminal import Terminal
from tests.boards.benches import CLIP, MODEL, WANTED, uart_board
from tests.host.commands.running import assert_fails, records, run
from tests.sim.builds import plain


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """A simulated board is far slower than a real one."""
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 60)


@pytest.fixture
def terminal():
    with closing(Terminal(uart_board())) as terminal:
        yield terminal


@pytest.fixture
def files(tmp_path):
    MODEL.save(tmp_path / "model.eded")
    write_video(tmp_path / "clip.avi", CLIP, MODEL.rate)
    return tmp_path / "model.eded", tmp_path / "clip.avi"


def recognise(terminal, model=MODEL):
    with open_backend(f"board:{terminal.port}", model) as backend:
        return plain(backend.run(CLIP))


def at_byte(place, change):
    """`change` gives what stands for one byte. Delimiters are spared: spare ones do no harm."""
    places = count()

    def carry(byte):
        return change(byte) if byte != DELIMITER and next(places) == place else [byte]

    return lambda data: bytes(chain.from_iterable(map(carry, data)))


@pytest.mark.parametrize("board", BOARDS)
def test_each_board_is_golden(board):
    with closing(Terminal(uart_board(board))) as terminal:
        assert recognise(terminal) == WANTED
        assert terminal.bench.leds == 1


def test_predict_gives_the_same_on_a_board(terminal, files):
    (on_board,) = records("predict", *files, "--backend", "board", "--port", terminal.port)
    assert [on_board] == records("predict", *files, "--backend", "golden")
    assert on_board["label"] is not None


@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_a_baud_error_of_two_percent_is_harmless(error):
    bench = uart_board(baud_error=error)
    assert bench.clocks_per_bit * (1 + error) == pytest.approx(MIN_CLOCKS_PER_BIT)
    with closing(Terminal(bench)) as terminal:
        assert recognise(terminal) == WANTED


def test_the_wrong_baud_rate_is_reported(monkeypatch):
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 0.5)
    with closing(Terminal(uart_board(baud_error=-0.33))) as terminal:
        with pytest.raises(EdedError, match="no answer"):
            recognise(terminal)


@pytest.mark.parametrize(("direction", "place"), [("to_board", 1500), ("to_host", 200)])
@pytest.mark.parametrize(
    "change",
    [lambda byte: [], lambda byte: [byte, byte], lambda byte: [byte ^ 4]],
    ids=["dropped", "repeated", "corrupted"],
)
def test_a_damaged_byte_is_reported_and_the_next_run_works(terminal, direction, place, change):
    setattr(terminal, direction, at_byte(place, change))
    with pytest.raises(EdedError, match="damaged"):
        recognise(terminal)
    assert recognise(terminal) == WANTED


def test_short_reads_are_put_together(terminal, monkeypatch):
    monkeypatch.setattr("serial.Serial.in_waiting", 0)
    assert recognise(terminal) == WANTED


def test_unplugging_in_mid_clip_gets_one_line(terminal, files):
    terminal.to_board = at_byte(4000, lambda _: terminal.unplugged.set() or [])
    result = run("predict", *files, "--backend", "board", "--port", terminal.port)
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert f"{terminal.port}: the board was disconnected" in line


def test_a_bitstream_for_another_configuration_is_refused(terminal, files):
    replace(MODEL, config=replace(MODEL.config, stabilise=True)).save(files[0])
    result = run("predict", *files, "--backend", "board", "--port", terminal.port)
    assert_fails(result, (terminal.port, "removes camera shift, which the build leaves out"))


@pytest.mark.parametrize("suffix", ["", "@115200", "@0"])
def test_a_missing_port_gets_one_line(files, tmp_path, suffix):
    port = tmp_path / "absent"
    result = run("predict", *files, "--backend", "board", "--port", f"{port}{suffix}")
    assert_fails(result, (f"{port}@0" if suffix == "@0" else port, "cannot open the port"))


def test_an_overrun_is_counted_and_the_next_run_works():
    driver = Driver(uart_board(), MODEL.config, MODEL.parameters)
    driver.run(CLIP)
    # Each END gets a longer reply, so a host that ignores the flow control fills the buffer.
    for _ in range(600):
        driver.link.send(Kind.END)
    driver.link.send(Kind.PING)
    with pytest.raises(EdedError, match="damaged"):
        driver.link.confirm(driver.link.sent)
    assert plain(driver.run(CLIP)) == WANTED
    assert driver.link.status.lost_bytes > 0


def test_nothing_runs_while_ice40_block_ram_wakes_up():
    """It reads as zero for 3 µs. The whole design is in reset, and so deaf, for longer."""
    bench = uart_board(start_clocks=0)
    bench.put(b"\x00" * 4)  # 13 µs of a packet that would count as bad
    bench.run(round(40 * find_board("icebreaker").clock_mhz))
    link = Link(bench)
    link.synchronise()
    assert (link.status.bad_packets, link.status.lost_bytes) == (0, 0)

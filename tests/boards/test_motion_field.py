"""A board's motion field, at its pins, and the host's use of it."""

from contextlib import closing

import numpy as np
import pytest

from eded.boards import ports
from eded.errors import EdedError
from eded.host.backends import open_backend
from eded.sim.pins.terminal import Terminal
from tests.boards.benches import CLIP, MODEL, WANTED, uart_board
from tests.sim.builds import plain


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(ports, "TIMEOUT_SECONDS", 60)


def field(backend):
    with open_backend(backend, MODEL) as runner:
        return np.array(list(runner.codes(CLIP)))


def test_a_board_sends_the_golden_field_and_still_recognises():
    wanted = field("golden")
    assert wanted.any()
    np.testing.assert_array_equal(field("cpu"), wanted)
    with (
        closing(Terminal(uart_board(motion_field=True))) as terminal,
        open_backend(f"board:{terminal.port}", MODEL) as board,
    ):
        for _ in range(2):
            np.testing.assert_array_equal(list(board.codes(CLIP)), wanted)
            assert plain(board.run(CLIP)) == WANTED


def test_a_usual_bitstream_says_how_to_get_the_field():
    with closing(Terminal(uart_board())) as terminal, pytest.raises(EdedError, match="--motion-f"):
        field(f"board:{terminal.port}")

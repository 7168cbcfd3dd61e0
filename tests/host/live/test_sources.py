"""What real cameras and networks do, with stand-ins for both."""

import socketserver
import threading
from fractions import Fraction
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from eded.errors import EdedError
from eded.host.live import sources
from eded.host.live.feed import Feed

SDP = "v=0\r\nm=video 0 RTP/AVP 26\r\na=control:track\r\n"


def first_frame(source, **options):
    with Feed(source, Fraction(25), **options) as feed:
        return next(next(feed.connections()))[1]


def webcam(is_open=True, frame=True):
    shot = frame, np.zeros((8, 8, 3), np.uint8)
    return Mock(isOpened=lambda: is_open, get=lambda _: 25, read=lambda: shot)


def test_macos_is_asked_on_the_main_thread_and_given_time_to_answer(monkeypatch):
    asked, told = [], []

    def capture(_):
        asked.append(threading.current_thread() is threading.main_thread())
        return webcam(is_open=sum(asked) >= 2)

    monkeypatch.setattr(sources, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(cv2, "VideoCapture", capture)
    assert first_frame(0, notify=told.append).shape == (8, 8)
    assert told == ["camera 0: waiting for permission to use it"]
    asked.clear()
    monkeypatch.setattr(sources, "PERMISSION_SECONDS", 0)
    with pytest.raises(EdedError, match="System Settings"):
        first_frame(0)


def test_a_camera_that_opens_but_gives_nothing_is_pointed_to_rpicam(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: webcam(frame=False))
    with pytest.raises(EdedError, match=r"camera 0: opens but gives no frames.*rpicam-vid"):
        first_frame(0)


def test_rtsp_asks_for_its_video_over_tcp():
    transports = []

    class Camera(socketserver.StreamRequestHandler):
        def handle(self):
            while request := self.rfile.readline():
                lines = iter(self.rfile.readline, b"\r\n")
                fields = dict(line.decode().strip().split(": ", 1) for line in lines)
                if request.startswith(b"SETUP"):
                    transports.append(fields["Transport"])
                    return
                body = SDP if request.startswith(b"DESCRIBE") else ""
                head = f"RTSP/1.0 200 OK\r\nCSeq: {fields['CSeq']}\r\nContent-Length: {len(body)}"
                self.wfile.write(f"{head}\r\n\r\n{body}".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(EdedError, match="cannot read the stream"):
            first_frame(f"rtsp://127.0.0.1:{server.server_address[1]}/live")
    assert [transport.split(";")[0] for transport in transports] == ["RTP/AVP/TCP"]

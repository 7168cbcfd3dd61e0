import pytest

from tests.host.commands.running import records
from tests.host.methods.interaction.made import write_classes


def trained(folder):
    path = folder.parent / f"{folder.name}.eded"
    records("train", folder, "-o", path, "--method", "interaction")
    return path


@pytest.fixture(scope="session")
def stills(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("stills"), 1)


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("videos"), 16)


@pytest.fixture(scope="session")
def still_model(stills):
    return trained(stills)


@pytest.fixture(scope="session")
def video_model(videos):
    return trained(videos)

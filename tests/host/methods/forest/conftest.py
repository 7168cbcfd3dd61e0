import pytest

from eded import ForestRecognizer
from tests.host.methods.forest import videos


@pytest.fixture(scope="package")
def model():
    return ForestRecognizer(jobs=1).fit(*videos.clips())

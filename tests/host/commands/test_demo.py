from eded.host.video.gestures import GESTURES
from tests.host.commands.running import run


def test_the_demo_labels_unseen_clips_and_verifies_them():
    result = run("demo")
    assert result.exit_code == 0, result.stderr
    for name in GESTURES:
        assert f"person1_{name}.mp4: {name}\n" in result.stdout
    assert "5 of 5 clips equal" in result.stdout
    assert "\n\n2. Training\n" in result.stdout

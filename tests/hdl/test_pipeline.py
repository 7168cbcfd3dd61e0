from eded import golden
from eded.hdl.pipeline import Pipeline
from eded.hdl.settings import prototype_bytes, weight_bytes
from tests import scenes
from tests.hdl.harness import Case, beats, check, scene_groups, settings, small
from tests.hdl.test_classifier import result_beats


# The other speeds, and full-size frames, run on the compiled simulator in tests/sim.
def test_results_are_golden_from_pixels_to_label(tmp_path):
    core, cases = Pipeline(small(3)), []
    for config, clips in scene_groups(7):
        parameters = scenes.parameters(clips[0], config)
        results = [golden.recognise(clip, config, parameters) for clip in clips]
        assert results[0].label is not None
        loads = {
            "prototypes": list(prototype_bytes(parameters)),
            "weights": list(weight_bytes(parameters)),
        }
        sent = [beat for clip in clips for beat in beats(core.i, pixels=clip)]
        wanted = [beat for result in results for beat in result_beats(core.o, [result])]
        cases.append(Case(sent, wanted, settings(config, clips[0]), loads))
    check(core, cases, tmp_path)

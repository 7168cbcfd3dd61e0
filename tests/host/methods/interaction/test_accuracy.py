import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_predict

import eded
from benchmarks.interaction import OBJECT_CUES, chosen_overlap, middle_frame, object_clips
from benchmarks.interaction_scenes import FRAMES, scenes

pytestmark = pytest.mark.filterwarnings("ignore:.*no person found")


def test_one_still_a_clip_tells_the_object_classes_of_jhmdb(real_data):
    """From every second clip. Chance is 17%."""
    data, method = object_clips(real_data), eded.InteractionRecognizer()
    stills, labels = method.prepare(map(middle_frame, data.clips[::2])), data.labels[::2]
    for cues, least in ((method.cues, 0.65), (OBJECT_CUES, 0.45)):
        method.set_params(cues=cues)
        said = cross_val_predict(method, stills, labels, groups=data.groups[::2], cv=GroupKFold(5))
        assert np.mean(said == labels) >= least


@pytest.mark.parametrize(("each", "frames", "share"), [(10, 1, 0.8), (5, FRAMES, 0.7)])
def test_the_true_object_is_chosen_in_synthetic_scenes(real_data, tmp_path, each, frames, share):
    made = [(s.save(tmp_path), s.label, s.thing) for s in scenes(real_data, each, frames, seed=1)]
    clips, labels, truths = zip(*made, strict=True)
    chosen = eded.InteractionRecognizer().fit(clips, labels).chosen_
    assert np.mean(np.array(list(map(chosen_overlap, chosen, truths))) >= 0.5) >= share

"""Small clips and models that reach the corners of the arithmetic."""

import numpy as np

from eded import golden
from eded.golden.patches import PATCH_SHAPE


def blank(frames, height, width, seed=0):
    return np.zeros((frames, height, width), np.uint8)


def noise(frames, height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (frames, height, width), np.uint8)


def saturated(frames, height, width, seed=0):
    """White, then black and white blocks that drift: the largest responses, and many ties."""
    t, y, x = np.ogrid[:frames, :height, :width]
    return (((x + 2 * t) // 5 + (y - t) // 6) % 2 * 255 | (t == 0) * 255).astype(np.uint8)


def moving(frames, height, width, seed=0, shake=0):
    """A textured block that wanders over a textured wall, while the camera shakes."""
    rng = np.random.default_rng(seed)
    margin = 8

    def texture(rows, columns):
        coarse = rng.integers(0, 256, (rows // 3 + 1, columns // 3 + 1), np.uint8)
        return coarse.repeat(3, 0).repeat(3, 1)[:rows, :columns]

    wall, block = texture(height + 2 * margin, width + 2 * margin) // 2, texture(12, 10)
    place, clip = np.array([height // 2, width // 2]), []
    for _ in range(frames):
        place = np.clip(place + rng.integers(-4, 5, 2), 0, [height, width])
        scene = wall.copy()
        scene[place[0] : place[0] + 12, place[1] : place[1] + 10] = block
        y, x = margin + rng.integers(-shake, shake + 1, 2)
        clip.append(scene[y : y + height, x : x + width])
    return np.array(clip)


def shaking(frames, height, width, seed=0):
    return moving(frames, height, width, seed, shake=2)


def flickering(frames, height, width, seed=0):
    """`moving`, dimmer from frame to frame, under bands of light that roll and lean."""
    rng = np.random.default_rng(seed)
    t, y, x = np.ogrid[:frames, :height, :width]
    bands = rng.uniform(0, 12, (frames, 1, 1)) * np.sin(y / 3 + 2 * t + x / width)
    lit = moving(frames, height, width, seed) * (1 - t / (frames + 1)) + bands * (t % 4 == 2)
    return lit.clip(0, 255).astype(np.uint8)


def outputs(clip, config, stage):
    return [output for name, output in golden.describe(clip, config) if name == stage]


def parameters(clip, config, classes=3, seed=0, **rule):
    """Prototypes from the clip, plus a full one, under weights of every size."""
    rng = np.random.default_rng(seed)
    full = np.full((1, *PATCH_SHAPE), 0xFFFF, np.uint16)
    patches = np.concatenate([*outputs(clip, config, "patches"), full])
    prototypes = np.concatenate([full, rng.choice(patches, config.prototypes - 1)])
    weights = rng.integers(-128, 128, (classes, config.states, config.prototypes), np.int8)
    bias = rng.integers(-9999, 9999, (classes, config.states), np.int32)
    rule = golden.Rule(**{"whole_clips": config.states == 1, **rule})
    return golden.Parameters(prototypes, weights, bias, rule)

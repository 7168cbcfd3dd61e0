"""Each method with options that train it quickly."""

from eded.host.methods import create

QUICK = {
    "eded": {"prototypes": 64},
    "actoms": {"words": 32},
    "bayes": {"words": 32, "kernels": 32, "sweeps": 64},
    "forest": {"vocabulary": 8000},
    "sparse": {"templates": 24},
    "trajectories": {"words": 4},
    "interaction": {},
}
QUICK["fusion"] = {"methods": [create(name, **QUICK[name]) for name in ("actoms", "sparse")]}


def quick(method, **parameters):
    return create(method, **QUICK[method] | parameters)

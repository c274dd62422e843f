"""Draws the pictures of docs/reading-a-map.md into the current folder: six ways in which a map misleads.

The cases are those of Wattenberg, Viégas and Johnson, "How to Use t-SNE Effectively" (Distill, 2016).
"""

import numpy as np
from _figures import save

from cauchymap import TSNE

random = np.random.default_rng(0)


def clouds(rows, dims, centres, spreads):
    """Gaussian clouds along the first axis, and each row's cloud."""
    labels = np.repeat(np.arange(len(centres)), rows)
    x = random.normal(size=(len(labels), dims)) * np.array(spreads)[labels, None]
    x[:, 0] += np.array(centres)[labels]
    return x, labels


def sweep(x, perplexities):
    """The input's first two axes, and its map at each perplexity."""
    shown = "the input" if x.shape[1] == 2 else f"the input (2 of {x.shape[1]} axes)"
    return {shown: x[:, :2]} | {f"perplexity {p}": TSNE(perplexity=p).fit_transform(x) for p in perplexities}


# 1. Settings matter.
x, labels = clouds(50, 2, centres=[0, 10], spreads=[1, 1])
save("settings", sweep(x, [2, 5, 30, 50]), labels)
steps = {}
TSNE(callback=lambda step, y: steps.update({step: y}), callback_every=10).fit(x)
save("stopping", {f"step {step}": steps[step] for step in (10, 100, 200, max(steps))}, labels)

# 2. A cluster's size is not shown.
x, labels = clouds(75, 2, centres=[0, 50], spreads=[10, 1])
save(
    "size", sweep(x, [5, 30]) | {"den-SNE, perplexity 30": TSNE(density_weight=0.1).fit_transform(x)}, labels
)

# 3. Gaps may mean nothing.
x, labels = clouds(50, 2, centres=[0, 10, 50], spreads=[1, 1, 1])
save("gaps", sweep(x, [5, 30, 100]), labels)

# 4. Noise clumps.
save("noise", sweep(random.normal(size=(500, 100)), [2, 5, 30]))

# 5. Shapes show only sometimes.
x = random.normal(size=(500, 50)) / np.arange(1, 51)
save("ellipsoid", sweep(x, [2, 30, 100]), {"axis 1": x[:, 0]})
along, labels = np.tile(np.linspace(0, 1, 75), 2), np.repeat([0, 1], 75)
x = np.column_stack([along, along + 0.2 * labels]) + random.normal(size=(150, 2)) * 0.01
save("lines", sweep(x, [2, 30, 100]), labels)

# 6. Topology takes several maps.
x, labels = clouds(75, 50, centres=[0, 0], spreads=[50, 1])
save("nested", sweep(x, [5, 30, 100]), labels)
turn = np.linspace(0, 2 * np.pi, 100, endpoint=False)
sin, cos, flat = np.sin(turn), np.cos(turn), np.zeros(100)
x = np.vstack([np.column_stack([cos, sin, flat]), np.column_stack([1 + cos, flat, sin])])
tilt = np.linalg.qr(random.normal(size=(3, 3)))[0]
save("rings", sweep(x @ tilt, [5, 30, 100]), np.repeat([0, 1], 100))
x = np.column_stack([sin + 2 * np.sin(2 * turn), cos - 2 * np.cos(2 * turn), -np.sin(3 * turn)])
save("knot", sweep(x, [2, 10, 50]), {"angle": np.degrees(turn)})

"""Draws the pictures of docs/methods.md into the current folder, and prints the figures beside them.

It uses scikit-learn's small digits. The pictures in the docs are of MNIST: for those, set the variable MNIST
to a folder that holds t10k-images-idx3-ubyte and t10k-labels-idx1-ubyte.
"""

import os
from pathlib import Path

import numpy as np
from _figures import save
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score, silhouette_score
from sklearn.neighbors import NearestNeighbors

from cauchymap import PCA, SNE, TSNE, outlier_scores, score

random = np.random.default_rng(0)
if folder := os.environ.get("MNIST"):
    pixels = np.fromfile(Path(folder, "t10k-images-idx3-ubyte"), np.uint8, offset=16).reshape(-1, 784) / 255
    digit = np.fromfile(Path(folder, "t10k-labels-idx1-ubyte"), np.uint8, offset=8)
else:
    pixels, digit = load_digits(return_X_y=True)


def compare(name, x, color, estimators, caption, **look):
    maps = {title: estimator.fit_transform(x) for title, estimator in estimators.items()}
    captions = [caption(y) for y in maps.values()]
    print(*(f"  {title}: {text}" for title, text in zip(maps, captions, strict=True)), sep="\n")
    save(name, maps, color, captions=captions, **look)


def radius(rows, neighbors=10):
    return NearestNeighbors(n_neighbors=neighbors).fit(rows).kneighbors()[0][:, -1]


def quality(y):
    report = score(x, y)
    return f"recall {report.recall:.2f}, distance correlation {report.distance_correlation:.2f}"


# Crowding, under plain descent with momentum.
some = np.flatnonzero(np.isin(digit, [0, 1, 8]))[:200]
plain = {"perplexity": 20, "learning_rate": 10, "momentum": 0.9, "gains": False, "max_iter": 500}
plain |= {"early_exaggeration": 1, "early_steps": 0}
both = {"symmetric SNE": SNE(symmetric=True, **plain), "t-SNE": TSNE(**plain)}
compare(
    "crowding",
    pixels[some],
    digit[some],
    both,
    lambda y: f"silhouette {silhouette_score(y, digit[some]):.2f}",
    width=800,
)

x = PCA(50).fit_transform(pixels)
kinds = {"PCA": PCA(), "SNE": SNE(), "symmetric SNE": SNE(symmetric=True), "t-SNE": TSNE()}
compare("algorithms", x, digit, kinds, quality)
compare("tails", x, digit, {f"dof {dof}": TSNE(dof=dof) for dof in (10, 1, 0.7, 0.5)}, quality)
scales = {"perplexity 30": TSNE(), "30 and 150": TSNE(perplexity=[30, 150]), "global": TSNE(preset="global")}
compare("scales", x, digit, scales, quality)
pulls = {f"exaggeration {factor}": TSNE(exaggeration=factor) for factor in (1, 2, 4)}
compare("exaggeration", x, digit, pulls | {"spectral": TSNE(schedule="spectral")}, quality)

# Four clusters in 100 dimensions. Twenty of their rows lie half as far again from their centre.
planted = np.arange(2000) < 20
x = 1.5 * random.normal(size=(4, 100))[np.arange(2000) % 4]
x += random.normal(size=x.shape) * np.where(planted, 1.5, 1)[:, None]


def isolation(y):
    apart = radius(y)
    return (
        f"outliers lie {np.median(apart[planted]) / np.median(apart[~planted]):.1f} times as far from others"
    )


kinds = {"t-SNE": TSNE(), "intrinsic t-SNE": TSNE(intrinsic=True)}
compare("intrinsic", x, np.where(planted, "outlier", "ordinary"), kinds, isolation, width=900)
print(f"  ISOS: AUC {roc_auc_score(planted, outlier_scores(x)):.3f}")

# Three clusters with spreads of 1, 3 and 10.
spread = np.repeat([1, 3, 10], 150)
x = (random.normal(size=(450, 10)) + 20 * np.eye(10)[0]) * spread[:, None]
weights = {f"density weight {weight}": TSNE(density_weight=weight) for weight in (0, 0.1, 0.5)}


def radii(y):
    return f"correlation of log radii {np.corrcoef(np.log(radius(x)), np.log(radius(y)))[0, 1]:.2f}"


compare("density", x, {"spread": spread}, weights, radii)

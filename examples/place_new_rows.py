"""Fit a map, save it, and place new rows on it, among them a kind that it has never seen."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import cauchymap

pixels, digit = load_digits(return_X_y=True)
fitted = (np.arange(len(digit)) % 5 != 0) & (digit != 0)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "digits.cauchymap"
    cauchymap.TSNE().fit(pixels[fitted], digit[fitted]).save(path)
    placed = cauchymap.load(path).place(pixels[~fitted])

known = digit[~fitted] != 0
print(f"labels right, of the digits 1 to 9: {np.mean((placed.labels == digit[~fitted])[known]):.1%}")
print(f"median novelty of the digits 1 to 9: {np.median(placed.novelty[known]):.2f}")
print(f"median novelty of 0, which was not fitted: {np.median(placed.novelty[~known]):.2f}")

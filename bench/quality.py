"""How good a map is, by code that shares nothing with any of the programs."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import spearmanr
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import PAIRED_DISTANCES
from sklearn.neighbors import NearestNeighbors

NEIGHBORS = 10


def judge(rows: Any, places: Any, metric: str = "euclidean") -> dict[str, float]:
    """Recall over 3,000 sampled rows, and Spearman's correlation of the distances among 1,000 of them.

    Recall is the share of a row's 10 nearest on the map that are as near in the input as its 10th nearest
    there, so that ties cannot count against a map.
    """
    between = PAIRED_DISTANCES[metric]
    some = np.random.default_rng(0).permutation(len(places))[:3000]
    search = NearestNeighbors(n_neighbors=NEIGHBORS + 1, algorithm="brute", metric=metric).fit(rows)
    radius = between(rows[some], rows[search.kneighbors(rows[some])[1][:, -1]])
    on_map = KDTree(places).query(places[some], NEIGHBORS + 1)[1]
    hits = sum(between(rows[some], rows[rank]) <= radius * 1.00001 + 1e-6 for rank in on_map.T)
    few, pairs = some[:1000], np.triu_indices(min(len(some), 1000), 1)
    both = pairwise_distances(rows[few], metric=metric)[pairs], pairwise_distances(places[few])[pairs]
    return {"recall": float(np.mean(hits - 1) / NEIGHBORS), "correlation": float(spearmanr(*both).statistic)}

"""scikit-learn's TSNE by another import, and as a pipeline's middle step, which that one cannot be."""

from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from cauchymap import TSNE

pixels, digit = load_digits(return_X_y=True)
embedding = TSNE(n_components=2, perplexity=30, random_state=0, verbose=1).fit_transform(pixels)
print(embedding[:3])

accuracy = cross_val_score(make_pipeline(TSNE(), KNeighborsClassifier()), pixels, digit).mean()
print(f"held-out digits classified by their place on the map: {accuracy:.1%}")

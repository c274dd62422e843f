"""Search for neighbours once, map at several perplexities, and look at each run halfway."""

from sklearn.datasets import load_digits

from cauchymap import TSNE

neighbors = TSNE(perplexity=100).neighbors(load_digits().data)
print(neighbors)

for perplexity in [5, 30, 100]:
    descent = TSNE(perplexity=perplexity).descent(neighbors)
    halfway = descent.advance(descent.steps // 2).kl_divergence()
    final = descent.finish().kl_divergence()
    print(f"perplexity {perplexity}: KL {halfway:.3f} halfway, {final:.3f} at the end")

"""Map the blood cells that come with scanpy, and leave scanpy's picture of them in pbmc_tsne.png."""

import scanpy

import cauchymap

cells = scanpy.datasets.pbmc68k_reduced()
cauchymap.scanpy.tsne(cells)
scanpy.pl.tsne(cells, color="bulk_labels", show=False).figure.savefig("pbmc_tsne.png", bbox_inches="tight")
print("wrote pbmc_tsne.png")

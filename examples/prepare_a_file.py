"""Map a file as the command would, and see what was decided."""

from pathlib import Path

import cauchymap

table = cauchymap.prepare(Path(__file__).with_name("digits.csv"))
print(table)

model = cauchymap.TSNE().fit(table)
for label in model.classes_:
    x, y = model.embedding_[table.annotations[table.label] == label].mean(axis=0)
    print(f"{table.label} {label} lies around ({x:.0f}, {y:.0f})")

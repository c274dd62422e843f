"""What the scripts that draw the manual's pictures share."""

import io

from PIL import Image

from cauchymap import plot


def save(name, maps, color=None, **look):
    """Writes the maps in a row, with 256 colours to keep the file small."""
    picture = plot(
        maps, color, **{"columns": len(maps), "width": 1300, "point_size": 1.3, "tags": False} | look
    )
    few_colours = Image.open(io.BytesIO(picture.png())).quantize(256, Image.Quantize.FASTOCTREE)
    few_colours.save(f"{name}.png", optimize=True)
    print(f"wrote {name}.png")

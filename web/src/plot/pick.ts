// Which rows are at a place. A pass over a million rows takes a few milliseconds, so there is no index to
// rebuild when the camera turns or the map moves.

import type { Camera, Point } from "./camera";

/** The visible row nearest a place and within `reach` pixels, or -1. In 3-D, the front one of those hit. */
export function nearest(camera: Camera, visible: Uint8Array, [x, y]: Point, reach: number): number {
  const [[ax, ay, az, left], [bx, by, bz, top], [cx, cy, cz]] = camera.projection();
  const { positions } = camera.cloud;
  const hit = camera.solid ? (camera.dot().size / 2) ** 2 : 0;
  let [found, least] = [-1, reach * reach];
  for (let row = 0, at = 0; row < visible.length; row++, at += 3) {
    const dx = ax * positions[at] + ay * positions[at + 1] + az * positions[at + 2] + left - x;
    if (!(Math.abs(dx) < reach)) continue;
    const dy = bx * positions[at] + by * positions[at + 1] + bz * positions[at + 2] + top - y;
    let score = dx * dx + dy * dy;
    if (score < hit) score = cx * positions[at] + cy * positions[at + 1] + cz * positions[at + 2] - 2;
    if (score < least && visible[row]) {
      found = row;
      least = score;
    }
  }
  return found;
}

const BANDS = 512;

/** The visible rows inside a polygon, by the non-zero winding rule, so that a loop may cross itself. */
export function inside(camera: Camera, visible: Uint8Array, corners: Point[]): Uint32Array {
  const heights = corners.map(([, y]) => y);
  const [first, last] = [Math.min(...heights), Math.max(...heights)];
  const bandsToPixel = (BANDS - 1) / (last - first);
  // Each level band lists the edges that cross it, as y0, y1, x0 and slope, so a point meets only a few.
  const bands: number[][] = Array.from({ length: BANDS }, () => []);
  corners.forEach(([x0, y0], at) => {
    const [x1, y1] = corners[(at + 1) % corners.length];
    if (y0 === y1) return;
    const [from, to] = [Math.min(y0, y1), Math.max(y0, y1)].map((y) =>
      Math.floor((y - first) * bandsToPixel),
    );
    for (let band = from; band <= to; band++) bands[band].push(y0, y1, x0, (x1 - x0) / (y1 - y0));
  });
  const edgesOf = bands.map((edges) => Float64Array.from(edges));

  const [[ax, ay, az, left], [bx, by, bz, top]] = camera.projection();
  const { positions } = camera.cloud;
  const found = new Uint32Array(visible.length);
  let count = 0;
  for (let row = 0, at = 0; row < visible.length; row++, at += 3) {
    const y = bx * positions[at] + by * positions[at + 1] + bz * positions[at + 2] + top;
    if (!(y > first && y < last && visible[row])) continue;
    const x = ax * positions[at] + ay * positions[at + 1] + az * positions[at + 2] + left;
    const edges = edgesOf[Math.floor((y - first) * bandsToPixel)];
    let winding = 0;
    for (let edge = 0; edge < edges.length; edge += 4) {
      const starts = edges[edge] > y;
      if (starts !== edges[edge + 1] > y && x < edges[edge + 2] + (y - edges[edge]) * edges[edge + 3]) {
        winding += starts ? 1 : -1;
      }
    }
    if (winding !== 0) found[count++] = row;
  }
  return found.subarray(0, count);
}

/** The visible rows on the screen, or none if there are more than `most`. */
export function fewInView(camera: Camera, visible: Uint8Array, most: number): number[] {
  const [[ax, ay, az, left], [bx, by, bz, top]] = camera.projection();
  const { width, height, cloud } = camera;
  const { positions } = cloud;
  const found = [];
  for (let row = 0, at = 0; row < visible.length; row++, at += 3) {
    const x = ax * positions[at] + ay * positions[at + 1] + az * positions[at + 2] + left;
    const y = bx * positions[at] + by * positions[at + 1] + bz * positions[at + 2] + top;
    if (x >= 0 && x <= width && y >= 0 && y <= height && visible[row] && found.push(row) > most) return [];
  }
  return found;
}

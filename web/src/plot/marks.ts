// What is drawn over the points: labels, names, a row's neighbours, and the axes of a 3-D map.

import type { MapData } from "../data";
import { shortened } from "../format";
import { type Profile, profiles, verdictOf } from "../islands";
import { css, legible, rowColor, themeColor } from "../shading";
import { NO_ROW, type State } from "../state";
import type { Camera, Point } from "./camera";
import { fewInView } from "./pick";

export const font = (size: number, weight = 400): string => `${weight} ${size}px system-ui, sans-serif`;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export type IslandLabel = Box & { island: number };

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** The place nearest the median of each axis, which is on land even where an island is in pieces. */
function medoid(places: Point[]): Point {
  const [x, y] = [0, 1].map((axis) => Float64Array.from(places, (p) => p[axis]).sort()[places.length >> 1]);
  const away = (place: Point) => Math.hypot(place[0] - x, place[1] - y);
  return places.reduce((best, place) => (away(place) < away(best) ? place : best));
}

/** How far the places reach above and below one of them, within a strip, before there is room for a label. */
function shores(places: Point[], [x, y]: Point, width: number): [number, number] {
  const heights = places.filter((place) => Math.abs(place[0] - x) < width / 2).map((place) => place[1]);
  const reach = (sign: number) =>
    heights
      .map((height) => sign * (height - y))
      .sort((a, b) => a - b)
      .reduce((far, next) => (next > far && next < far + 36 ? next : far), 0);
  return [y - reach(-1), y + reach(1)];
}

const transposed = ([x, y]: Point): Point => [y, x];

const [MOST_NAMES, MOST_LABELS] = [60, 60];
const LABEL_FONTS = [font(12, 600), font(10.5)];

export class Marks {
  readonly labels: IslandLabel[] = [];
  private readonly taken: Box[] = [];

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly state: State,
    private readonly map: MapData,
    private readonly camera: Camera,
  ) {}

  draw(): this {
    this.pen.textBaseline = "middle";
    this.pen.lineJoin = "round";
    if (this.camera.solid) this.axes();
    if (this.state.labelled) {
      this.islands();
      this.names();
    }
    if (this.state.focus !== NO_ROW) this.neighbors();
    return this;
  }

  /** The first of some boxes that is on the screen and clear of those placed before. */
  private place(corners: Point[], width: number, height: number): Box | undefined {
    const fits = (box: Box) =>
      this.camera.shows([box.x, box.y]) &&
      this.camera.shows([box.x + width, box.y + height]) &&
      !this.taken.some((other) => overlap(box, other));
    const box = corners.map(([x, y]) => ({ x, y, width, height })).find(fits);
    if (box) this.taken.push(box);
    return box;
  }

  /** Where a sample of each of the larger islands is on the screen; nowhere if most of it is hidden. */
  private islandPlaces(found: Profile[]): Point[][] {
    const [[ax, ay, az, left], [bx, by, bz, top]] = this.camera.projection();
    const { positions } = this.camera.cloud;
    const project = (row: number): Point => {
      const [x, y, z] = [positions[row * 3], positions[row * 3 + 1], positions[row * 3 + 2]];
      return [ax * x + ay * y + az * z + left, bx * x + by * y + bz * z + top];
    };
    return found.slice(0, MOST_LABELS).map(({ sample }) => {
      const shown = sample.filter((row) => this.state.visible[row] && !Number.isNaN(positions[row * 3]));
      return shown.length < sample.length / 5 ? [] : shown.map(project);
    });
  }

  private islands(): void {
    const { pen, state, camera, map } = this;
    if (!map.findings || map.findings.islands.length < 2) return;
    const found = profiles(state.data, map.findings);
    const placesOf = this.islandPlaces(found);
    const everywhere = placesOf.flat();
    const gap = camera.dot().size / 2 + 4;
    // A small panel has room for numbers alone, which the list of islands explains.
    const brief = Math.min(camera.width, camera.height) * Math.sqrt(camera.zoom) < 450;
    for (const [island, places] of placesOf.entries()) {
      const middle = places.length > 0 && medoid(places);
      if (!middle || !camera.shows(middle)) continue;
      const [{ name, size }, judged] = [found[island], map.findings.islands[island]];
      const number = `${name ? "island" : "Island"} ${island + 1}`;
      const lines = brief
        ? [`#${island + 1} ${judged.supported ? "✓" : "?"}`]
        : name
          ? [shortened(name, 24), `${number}, ${verdictOf(judged)}`]
          : [number, verdictOf(judged)];
      const widths = lines.map(
        (line, at) => Object.assign(pen, { font: LABEL_FONTS[at] }).measureText(line).width,
      );
      const [width, height] = [Math.max(...widths) + 12, 6 + 13 * lines.length];

      const x = Math.max(1, Math.min(camera.width - width - 1, middle[0] - width / 2));
      const [above, below] = shores(places, middle, width);
      const centered: Point = [x, middle[1] - height / 2];
      // Beside its island a label hides nothing, unless it would then lie on another.
      const isOpenWater = ([left, top]: Point) =>
        everywhere.filter((p) => p[0] > left && p[0] < left + width && p[1] > top && p[1] < top + height)
          .length < 3;
      const [west, east] = shores(places.map(transposed), transposed(middle), height);
      const sides: Point[] = [
        [x, above - gap - height],
        [x, below + gap],
        [west - gap - width, centered[1]],
        [east + gap, centered[1]],
      ];
      const beside = sides.filter(isOpenWater);
      const roomy = size > 1000 && below - above > 3 * height;
      const wouldHideIt = below - above < height && east - west < width;
      const lastResort = wouldHideIt ? sides : [centered];
      const box = this.place(roomy ? [centered, ...beside] : [...beside, ...lastResort], width, height);
      if (!box) continue;
      this.labels.push({ ...box, island });
      this.label(box, lines, judged.supported);
    }
  }

  /** The last line is in the verdict's colour. */
  private label({ x, y, width, height }: Box, lines: string[], supported: boolean): void {
    const { pen } = this;
    const verdict = themeColor(supported ? "good" : "doubt");
    pen.beginPath();
    pen.roundRect(x, y, width, height, 6);
    const strokeStyle = supported ? themeColor("line") : verdict;
    Object.assign(pen, { globalAlpha: 0.88, fillStyle: themeColor("paper"), strokeStyle, lineWidth: 1 });
    pen.fill();
    pen.setLineDash(supported ? [] : [3, 3]);
    pen.stroke();
    pen.setLineDash([]);
    lines.forEach((line, at) => {
      const fillStyle = at === lines.length - 1 ? verdict : themeColor("ink");
      Object.assign(pen, { globalAlpha: 1, textAlign: "center", font: LABEL_FONTS[at], fillStyle });
      pen.fillText(line, x + width / 2, y + 10.5 + 13 * at);
    });
  }

  /** Names, once so few points are in view that they can be read. */
  private names(): void {
    const { pen, state, camera } = this;
    if (!state.data.names) return;
    const radius = camera.dot().size / 2;
    const rows = fewInView(camera, state.visible, MOST_NAMES);
    const places = rows.map((row) => camera.placeOf(row));
    for (const [x, y] of places) {
      this.taken.push({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius });
    }
    const [fillStyle, strokeStyle] = [themeColor("ink"), themeColor("paper")];
    Object.assign(pen, { font: font(11.5), textAlign: "left", lineWidth: 3, fillStyle, strokeStyle });
    places.forEach(([x, y], at) => {
      const name = shortened(state.nameOf(rows[at]), 28);
      const [width, gap] = [pen.measureText(name).width, radius + 3];
      const corners: Point[] = [
        [x + gap, y - 6],
        [x - gap - width, y - 6],
        [x - width / 2, y - gap - 12],
        [x - width / 2, y + gap],
      ];
      const box = this.place(corners, width, 12);
      if (!box) return;
      pen.strokeText(name, box.x, box.y + 6.5);
      pen.fillText(name, box.x, box.y + 6.5);
    });
  }

  private neighbors(): void {
    const { pen, state, camera } = this;
    const [origin, rows] = [camera.placeOf(state.focus), [...state.neighborsOf(state.focus)]];
    Object.assign(pen, { strokeStyle: themeColor("ink"), lineWidth: 1, globalAlpha: 0.6 });
    for (const row of rows) this.line([origin, camera.placeOf(row)]);
    Object.assign(pen, { lineWidth: 1.5, globalAlpha: 1 });
    const radius = Math.max(4, camera.dot().size / 2);
    for (const row of [...rows, state.focus]) {
      pen.beginPath();
      pen.arc(...camera.placeOf(row), row === state.focus ? radius + 3 : radius, 0, 2 * Math.PI);
      pen.fillStyle = css(legible(rowColor(state.column(state.color, this.map), row), state.dark));
      pen.fill();
      pen.stroke();
    }
  }

  private axes(): void {
    const { pen, camera } = this;
    const [across, down] = camera.projection();
    const [x, y] = [42, camera.height - 42];
    const faint = themeColor("faint");
    Object.assign(pen, {
      strokeStyle: faint,
      fillStyle: faint,
      lineWidth: 1,
      font: font(11),
      textAlign: "center",
    });
    for (const axis of [0, 1, 2]) {
      const tip = (length: number): Point => [
        x + (across[axis] / camera.scale) * length,
        y + (down[axis] / camera.scale) * length,
      ];
      this.line([[x, y], tip(24)]);
      pen.fillText(String(axis + 1), ...tip(32));
    }
  }

  /** A lasso that is being drawn. */
  lasso(corners: Point[]): void {
    const accent = themeColor("accent");
    Object.assign(this.pen, { strokeStyle: accent, fillStyle: accent, lineWidth: 1.5 });
    this.line(corners);
    this.pen.globalAlpha = 0.12;
    this.pen.fill();
    this.pen.globalAlpha = 1;
  }

  private line(corners: Point[]): void {
    this.pen.beginPath();
    for (const corner of corners) this.pen.lineTo(...corner);
    this.pen.stroke();
  }
}

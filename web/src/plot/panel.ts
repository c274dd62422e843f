// One map on the screen, and what can be done to it.

import type { MapData } from "../data";
import { clipped, el, fill } from "../dom";
import { rowsOfIsland } from "../islands";
import { NO_ROW, type State } from "../state";
import { Camera, Cloud, type Point } from "./camera";
import { type IslandLabel, Marks } from "./marks";
import { inside, nearest } from "./pick";

export interface Modifiers {
  ctrlKey: boolean;
  metaKey: boolean;
  altKey: boolean;
}

export class Panel {
  readonly element: HTMLElement;
  /** The part that holds the points and takes the pointer and the keys. */
  readonly surface: HTMLElement;
  readonly camera: Camera;
  /** The corners of the lasso so far, in the picture plane, so that they follow a pan or a zoom. */
  private lasso: Point[] = [];
  private labels: IslandLabel[] = [];
  private readonly canvas = el("canvas");

  constructor(
    readonly state: State,
    readonly map: MapData,
    /** Asks for the points to be drawn again, or only the marks over them. */
    readonly redraw: (what: "points" | "marks") => void,
  ) {
    this.camera = new Camera(new Cloud(map.coordinates, map.dims));
    const [ring, heading] = [el("div", { className: "ring", hidden: true }), el("figcaption")];
    this.surface = el(
      "div",
      { className: "surface", tabIndex: 0, role: "application" },
      this.canvas,
      ring,
      el("div", { className: "sight" }),
    );
    this.surface.ariaLabel = `${map.title || "Map"}. Arrows move, Enter picks a point, Space draws a lasso.`;
    this.element = el("figure", { className: "panel" }, state.data.maps.length > 1 && heading, this.surface);

    state.keep(["findings"], () => {
      fill(heading, el("strong", {}, map.title), clipped(map.caption));
      this.element.classList.toggle("current", state.map === map);
    });
    state.on(["hover"], () => {
      const place = this.camera.placeOf(state.hover);
      ring.hidden = state.hover === NO_ROW || !this.camera.shows(place);
      ring.style.translate = `${place[0]}px ${place[1]}px`;
      ring.style.setProperty("--size", `${this.camera.dot().size + 8}px`);
    });
  }

  /** Changes the camera. */
  move(change: (camera: Camera) => void): void {
    change(this.camera);
    this.state.hoverOn(NO_ROW);
    this.redraw("points");
  }

  /** Pans to a row that is out of sight. */
  reveal(row: number): void {
    const [place, [x, y]] = [this.camera.placeOf(row), this.camera.middle];
    if (Number.isNaN(place[0]) || this.camera.shows(place)) return;
    this.move((camera) => camera.pan(x - place[0], y - place[1]));
  }

  rowAt(place: Point, reach = 8): number {
    return nearest(this.camera, this.state.visible, place, reach + this.camera.dot().size / 2);
  }

  islandAt([x, y]: Point): number | undefined {
    return this.labels.find(
      (box) => x > box.x && x < box.x + box.width && y > box.y && y < box.y + box.height,
    )?.island;
  }

  click(place: Point, keys: Modifiers, reach?: number): void {
    const { state, map } = this;
    const island = this.islandAt(place);
    if (map.findings && island !== undefined) {
      state.select(rowsOfIsland(map.findings, island), combination(keys));
      return;
    }
    const row = this.rowAt(place, reach);
    if (row === NO_ROW && state.focus === NO_ROW) state.select(new Uint32Array());
    state.focusOn(row);
  }

  get isLassoing(): boolean {
    return this.lasso.length > 0;
  }

  extendLasso(place: Point): void {
    this.lasso.push(this.camera.toPlane(place));
    this.redraw("marks");
  }

  dropLasso(): void {
    this.lasso = [];
    this.redraw("marks");
  }

  closeLasso(keys: Modifiers): void {
    const corners = this.lasso.map((corner) => this.camera.toScreen(corner));
    this.dropLasso();
    if (corners.length > 2)
      this.state.select(inside(this.camera, this.state.visible, corners), combination(keys));
  }

  drawMarks(): void {
    const { canvas, camera } = this;
    // Setting the size also clears it.
    canvas.width = Math.round(camera.width * devicePixelRatio);
    canvas.height = Math.round(camera.height * devicePixelRatio);
    const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const marks = new Marks(pen, this.state, this.map, camera).draw();
    this.labels = marks.labels;
    if (!this.isLassoing) return;
    const corners = this.lasso.map((corner) => camera.toScreen(corner));
    marks.lasso(this.surface.matches(".keyed") ? [...corners, camera.middle] : corners);
  }
}

export function combination(keys: Modifiers): "replace" | "add" | "remove" {
  if (keys.altKey) return "remove";
  return keys.ctrlKey || keys.metaKey ? "add" : "replace";
}

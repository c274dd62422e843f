// The panels side by side, and when to draw them.

import type { Column } from "../columns";
import { el } from "../dom";
import { shade, themeColor } from "../shading";
import type { State } from "../state";
import { listenToKeys, listenToPointers } from "./gestures";
import { Panel } from "./panel";
import { type Batch, Points } from "./points";

const LEAST_IN_A_FRAME = 40_000;

export class Stage {
  readonly element = el("div", { className: "stage" });
  readonly panels: Panel[];
  private points: Points;
  private readonly shades = new Map<Column | undefined, Uint32Array>();
  private batches: Batch[] = [];
  /**
   * The rows drawn so far. Where the graphics are slow, a frame draws only as many points as keep it quick,
   * a fair sample, and the next frames add the rest.
   */
  private drawn = 0;
  private pointsInAFrame = 200_000;
  private mostRows = Number.POSITIVE_INFINITY;
  private lastFullFrame: number | undefined;
  private marksAreStale = true;
  private isWaiting = false;

  constructor(private readonly state: State) {
    this.points = new Points(state.data.rows);
    this.panels = state.data.maps.map((map) => new Panel(state, map, (what) => this.redraw(what)));
    this.element.append(this.points.canvas, ...this.panels.map((panel) => panel.element));
    this.element.style.setProperty("--panels", String(this.panels.length));
    this.panels.forEach(listenToPointers);
    this.panels.forEach(listenToKeys);
    state.on(["color", "columns", "filters", "selection", "theme"], () => {
      this.shades.clear();
      this.redraw("points");
    });
    state.on(["points"], () => this.redraw("points"));
    state.on(["focus", "findings", "tools"], () => this.redraw("marks"));
    // A first pass has the engine compile the search, so that the first hover is as quick as the rest.
    setTimeout(() => this.panels[0].rowAt([0, 0]));
    new ResizeObserver(() => this.arrange()).observe(this.element);
    // A browser takes graphics away from the oldest of many viewers, as in a notebook.
    this.element.onpointerenter = () => this.points.lost && this.redraw("points");
  }

  get current(): Panel {
    return this.panels[this.state.data.maps.indexOf(this.state.map)];
  }

  /** Draws only a fair sample of this many rows, until it is told otherwise. */
  drawAtMost(rows: number): void {
    if (rows !== this.mostRows) this.redraw("points");
    this.mostRows = rows;
  }

  /** Takes the number of columns that makes the panels largest. */
  private arrange(): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    const count = this.panels.length;
    const sides = this.panels.map((_, at) =>
      Math.min(width / (at + 1), height / Math.ceil(count / (at + 1))),
    );
    this.element.style.setProperty("--columns", String(sides.indexOf(Math.max(...sides)) + 1));
    this.redraw("points");
  }

  private redraw(what: "points" | "marks"): void {
    if (what === "points") this.drawn = 0;
    this.marksAreStale = true;
    this.awaitFrame();
  }

  private awaitFrame(): void {
    if (!this.isWaiting) requestAnimationFrame((time) => this.frame(time));
    this.isWaiting = true;
    this.element.ariaBusy = "true";
  }

  private frame(time: number): void {
    this.isWaiting = false;
    if (this.lastFullFrame !== undefined) {
      const factor = Math.max(0.25, Math.min(2, 50 / (time - this.lastFullFrame)));
      this.pointsInAFrame = Math.max(LEAST_IN_A_FRAME, this.pointsInAFrame * factor);
    }
    const rows = Math.min(this.state.data.rows, this.mostRows);
    if (this.drawn === 0) this.begin(devicePixelRatio);
    const upTo = Math.min(rows, this.drawn + Math.ceil(this.pointsInAFrame / this.panels.length));
    if (upTo > this.drawn) this.points.draw(this.batches, this.drawn, upTo);
    this.drawn = upTo;
    if (this.marksAreStale) for (const panel of this.panels) panel.drawMarks();
    this.marksAreStale = false;
    this.lastFullFrame = upTo < rows ? time : undefined;
    if (upTo < rows) this.awaitFrame();
    else this.element.ariaBusy = "false";
  }

  private begin(ratio: number): void {
    const { state } = this;
    if (this.points.lost) {
      const old = this.points.canvas;
      this.points = new Points(state.data.rows);
      old.replaceWith(this.points.canvas);
    }
    const stage = this.element.getBoundingClientRect();
    this.points.clear(stage.width, stage.height, ratio, themeColor("paper"));
    this.batches = this.panels.map(({ surface, camera, map }) => {
      const { left, top, width, height } = surface.getBoundingClientRect();
      Object.assign(camera, { width: Math.max(width, 1), height: Math.max(height, 1) });
      const column = state.column(state.color, map);
      const shades = this.shades.get(column) ?? shade(state, column);
      this.shades.set(column, shades);
      return { camera, shades, left: left - stage.left, top: top - stage.top };
    });
  }

  /** Draws every point now, at `ratio` pixels to a CSS pixel, for a picture. */
  capture(ratio: number): { canvas: HTMLCanvasElement; batches: Batch[] } {
    this.begin(ratio);
    this.points.draw(this.batches, 0, this.state.data.rows);
    this.redraw("points");
    return { canvas: this.points.canvas, batches: this.batches };
  }
}

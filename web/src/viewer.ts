// The whole page, and the handles by which a live run changes it.

import type { Column } from "./columns";
import { mapTools, topBar } from "./controls";
import type { Dataset } from "./data";
import { el, fill, withFlags } from "./dom";
import { counted } from "./format";
import { Cloud, type Point } from "./plot/camera";
import { Stage } from "./plot/stage";
import { islandsSection } from "./side/islands";
import { legendSection } from "./side/legend";
import { heading, section } from "./side/parts";
import { rowSection, tooltip } from "./side/row";
import { selectionSection } from "./side/selection";
import { NO_ROW, State } from "./state";

export class Viewer {
  readonly rows: number;
  readonly dims: number;
  private readonly state: State;
  private readonly stage: Stage;
  private readonly added = el("div");

  constructor(private readonly data: Dataset) {
    const state = new State(data);
    const stage = new Stage(state);
    [this.state, this.stage, this.rows, this.dims] = [state, stage, data.rows, state.map.dims];
    const header = topBar(state, stage);
    const [row, selection] = [rowSection(state), selectionSection(state)];
    const aside = el("aside", {}, this.added, row, selection, legendSection(state), islandsSection(state));
    // For screen readers, which cannot see the map change.
    const spoken = el("p", { className: "spoken", ariaLive: "polite" });
    const announce = (part: HTMLElement, words: string) => {
      spoken.textContent = words;
      // Scrolls the side bar alone, never a notebook around the page.
      if (!part.hidden && part.offsetTop < aside.scrollTop) aside.scrollTop = part.offsetTop;
    };
    state.on(["selection"], () => announce(selection, `${counted(state.selection.length, "row")} selected`));
    state.on(["focus"], () => {
      if (state.focus === NO_ROW) return;
      announce(row, state.nameOf(state.focus));
      for (const panel of stage.panels) panel.reveal(state.focus);
    });

    const footer = el("footer");
    state.keep(["findings"], () => fill(footer, ...withFlags(data.contents)));
    document.title = data.title;
    document.getElementById("opening")?.remove();
    const main = el("main", {}, mapTools(state, stage), stage.element);
    document.body.append(header, main, aside, footer, tooltip(state, stage), spoken);
  }

  /** Moves the points of the first map: `dims` numbers a row, and NaN for a row that is not drawn. */
  setCoordinates(coordinates: Float32Array): void {
    const [{ map, camera }] = this.stage.panels;
    map.coordinates = coordinates;
    camera.cloud = new Cloud(coordinates, map.dims);
    this.state.findPlaced();
    this.state.hoverOn(NO_ROW);
    this.state.tell("points");
  }

  drawAtMost(rows: number): void {
    this.stage.drawAtMost(rows);
  }

  fit(): void {
    for (const panel of this.stage.panels) panel.move((camera) => camera.fit());
  }

  /** Adds a column, or replaces the one of that name. */
  setColumn(column: Column): void {
    const { columns } = this.data;
    const at = columns.findIndex(({ name }) => name === column.name);
    columns[at < 0 ? columns.length : at] = column;
    this.state.setFilters(this.state.filters);
    this.state.tell("columns");
  }

  colorBy(name: string): void {
    this.state.colorBy(this.state.choiceNamed(name));
  }

  setCaption(caption: string): void {
    this.data.maps[0].caption = caption;
    this.state.tell("caption");
  }

  /** Takes the first map's trust, islands and caption, and any neighbours and features, from other data of these rows. */
  setFindings(other: Dataset | null): void {
    const { state, data } = this;
    data.maps[0].findings = other?.maps[0].findings ?? null;
    data.neighbors = other?.neighbors ?? data.neighbors;
    if (other?.features) {
      const isNew = ({ name, role }: Column) =>
        role === "feature" && !data.columns.some((c) => c.name === name);
      data.columns.push(...other.columns.filter(isNew));
      [data.features, data.advice] = [other.features, other.advice];
    }
    if (other) data.contents = other.contents;
    if (other) this.setCaption(other.maps[0].caption);
    state.setFilters(state.filters.filter(({ choice }) => !choice.startsWith("map:")));
    state.tell("findings", "columns");
  }

  /** The selected rows, rising, counting from 0. */
  selection(): Uint32Array {
    return this.state.selection;
  }

  select(rows: Uint32Array): void {
    this.state.select(rows);
  }

  onSelection(listener: () => void): void {
    this.state.on(["selection"], listener);
  }

  /** Adds a section at the top of the side bar. */
  addPanel(title: string): HTMLElement {
    const panel = this.added.appendChild(section(title));
    panel.append(heading(title));
    return panel;
  }

  /** Where a row's point is in the window. */
  placeOf(row: number, panel = 0): Point {
    const { surface, camera } = this.stage.panels[panel];
    const [{ left, top }, [x, y]] = [surface.getBoundingClientRect(), camera.placeOf(row)];
    return [left + x, top + y];
  }
}

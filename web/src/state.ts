// What the user has chosen. Every part of the page reads it here, and listens for the changes it cares about.

import { type Column, everyRow, numberColumn, rowsWhere } from "./columns";
import type { Dataset, MapData } from "./data";

export type Change =
  | "points"
  | "columns"
  | "findings"
  | "caption"
  | "color"
  | "filters"
  | "selection"
  | "focus"
  | "hover"
  | "theme"
  | "tools";

/** Which column: one of the table's by name, a map's `trust` or `island`, or a feature by its place. */
export type Choice = `table:${string}` | `map:${"trust" | "island"}` | `feature:${number}` | "none";

export interface Filter {
  choice: Choice;
  map: MapData;
  /** For classes. */
  hidden: Set<number>;
  /** For numbers. */
  limits: [number, number];
}

export const NO_ROW = -1;

export class State {
  color: Choice = "none";
  filters: Filter[] = [];
  /** The rows that have a place on some map. Only they are counted, selected and compared. */
  placed: Uint32Array;
  /** 1 for each placed row that passes every filter. */
  readonly visible: Uint8Array;
  /** Rising row numbers. */
  selection: Uint32Array = new Uint32Array();
  /** 1 for each row of the selection. */
  readonly selected: Uint8Array;
  focus = NO_ROW;
  hover = NO_ROW;
  /** The map that was last used, whose islands the side bar lists. */
  map: MapData;
  dark = false;
  lassoing = false;
  labelled = true;
  private readonly isPlaced: Uint8Array;
  private readonly listeners: [Change[], () => void][] = [];
  private readonly featureColumns = new Map<Choice, Column>();

  constructor(readonly data: Dataset) {
    this.visible = new Uint8Array(data.rows).fill(1);
    this.selected = new Uint8Array(data.rows);
    this.isPlaced = this.visible.slice();
    this.placed = everyRow(data.rows);
    this.map = data.maps[0];
    this.findPlaced();
    if (data.color !== null) this.color = this.choiceNamed(data.color);
  }

  on(changes: Change[], listener: () => void): void {
    this.listeners.push([changes, listener]);
  }

  /** Like `on`, and calls the listener now too. */
  keep(changes: Change[], listener: () => void): void {
    this.on(changes, listener);
    listener();
  }

  tell(...changed: Change[]): void {
    for (const [changes, listener] of this.listeners)
      if (changed.some((c) => changes.includes(c))) listener();
  }

  /** To be called when coordinates change. */
  findPlaced(): void {
    const now = new Uint8Array(this.data.rows);
    for (const { coordinates, dims } of this.data.maps) {
      for (let row = 0; row < now.length; row++) if (!Number.isNaN(coordinates[row * dims])) now[row] = 1;
    }
    let row = 0;
    while (row < now.length && now[row] === this.isPlaced[row]) row++;
    if (row === now.length) return;
    this.isPlaced.set(now);
    this.placed = rowsWhere(now.length, (row) => now[row] === 1);
    this.setFilters(this.filters);
    this.select(this.selection);
  }

  choiceNamed(name: string): Choice {
    if (this.data.columns.some((column) => column.name === name)) return `table:${name}`;
    if (name === "trust" || name === "island") return `map:${name}`;
    const feature = this.data.features?.names.indexOf(name) ?? -1;
    return feature < 0 ? "none" : `feature:${feature}`;
  }

  column(choice = this.color, map = this.map): Column | undefined {
    const { columns, features } = this.data;
    if (choice === "map:trust") return map.findings?.trust;
    if (choice === "map:island") return map.findings?.island;
    if (features && choice.startsWith("feature:") && !this.featureColumns.has(choice)) {
      const at = Number(choice.slice("feature:".length));
      this.featureColumns.set(choice, {
        ...numberColumn(features.names[at], features.column(at)),
        role: "feature",
      });
    }
    return this.featureColumns.get(choice) ?? columns.find((column) => `table:${column.name}` === choice);
  }

  colorBy(choice: Choice): void {
    this.color = choice;
    this.tell("color");
  }

  use(map: MapData): void {
    if (map === this.map) return;
    this.map = map;
    this.tell("findings");
  }

  /** The filter on the colouring column; one that lets all pass if there is none. */
  filter(): Filter {
    const { color: choice, map } = this;
    const found = this.filters.find(
      (f) => f.choice === choice && (f.map === map || !choice.startsWith("map:")),
    );
    return found ?? { choice, map, hidden: new Set(), limits: [-Infinity, Infinity] };
  }

  setFilter(change: Partial<Filter>): void {
    const old = this.filter();
    const filter = { ...old, ...change };
    const bites = filter.hidden.size > 0 || filter.limits.some(Number.isFinite);
    this.setFilters([...this.filters.filter((other) => other !== old), ...(bites ? [filter] : [])]);
  }

  setFilters(filters: Filter[]): void {
    this.filters = filters;
    const { visible } = this;
    visible.set(this.isPlaced);
    for (const { choice, map, hidden, limits } of filters) {
      const key = this.column(choice, map)?.key;
      if (key?.kind === "classes") {
        const passes = Uint8Array.from(key.names, (_, code) => Number(!hidden.has(code)));
        for (let row = 0; row < visible.length; row++) visible[row] &= passes[key.codes[row]];
      } else if (key) {
        // A limit typed as 0.3 should take in the single-precision 0.3.
        const [low, high] = key.values instanceof Float32Array ? limits.map(Math.fround) : limits;
        for (let row = 0; row < visible.length; row++) {
          if (!(key.values[row] >= low && key.values[row] <= high)) visible[row] = 0;
        }
      }
    }
    this.tell("filters");
  }

  select(rows: Uint32Array, how: "replace" | "add" | "remove" = "replace"): void {
    const { selected, isPlaced } = this;
    if (how === "replace") selected.fill(0);
    const mark = Number(how !== "remove");
    for (let at = 0; at < rows.length; at++) selected[rows[at]] = mark & isPlaced[rows[at]];
    const found = new Uint32Array(selected.length);
    let count = 0;
    for (let row = 0; row < selected.length; row++) {
      found[count] = row;
      count += selected[row];
    }
    this.selection = found.slice(0, count);
    this.tell("selection");
  }

  focusOn(row: number): void {
    this.focus = row;
    this.tell("focus");
  }

  hoverOn(row: number): void {
    if (row === this.hover) return;
    this.hover = row;
    this.tell("hover");
  }

  neighborsOf(row: number): Uint32Array {
    const { neighbors, rows } = this.data;
    if (!neighbors || row === NO_ROW) return new Uint32Array();
    return neighbors.rows
      .subarray(row * neighbors.count, (row + 1) * neighbors.count)
      .filter((r) => r < rows);
  }

  nameOf(row: number): string {
    return this.data.names?.text(row) || `Row ${row + 1}`;
  }
}

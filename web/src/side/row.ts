// One row's values: briefly under the pointer, and in full with its neighbours after a click.

import { button, clipped, el, fill, iconButton, note } from "../dom";
import { rounded, shortened } from "../format";
import type { Stage } from "../plot/stage";
import { NO_ROW, type State } from "../state";
import { growing, heading, rowEntry, section, subheading } from "./parts";

/** The colouring column first, then the table, the findings, and up to `features` of the features. */
function values(state: State, row: number, features: number): [string, string][] {
  const { data, map } = state;
  const findings = map.findings ? [map.findings.island, map.findings.trust] : [];
  const coloring = state.column();
  const columns = new Set([...(coloring ? [coloring] : []), ...data.columns, ...findings]);
  const pairs: [string, string][] = [];
  for (const column of columns) {
    const { name, key, role } = column;
    const computed = role === "result" && key?.kind === "range";
    if (column !== data.names) pairs.push([name, computed ? rounded(key.values[row]) : column.text(row)]);
  }
  const matrix = data.features;
  for (const at of matrix?.leading(row, features) ?? []) {
    if (matrix && state.color !== `feature:${at}`)
      pairs.push([matrix.names[at], rounded(matrix.at(row, at))]);
  }
  return pairs;
}

const pair = ([name, value]: [string, string]) =>
  el("div", { className: "pair" }, clipped(name), el("span", {}, value || "–"));

export function tooltip(state: State, stage: Stage): HTMLElement {
  const element = el("div", { className: "tooltip", role: "tooltip", hidden: true });
  // The row that is open needs none, and one would cover its neighbours.
  state.on(["hover", "focus"], () => {
    const panel = stage.panels.find(({ surface }) => surface.matches(":hover")) ?? stage.current;
    const row = state.hover;
    const [x, y] = panel.camera.placeOf(row);
    element.hidden = row === NO_ROW || row === state.focus || !panel.camera.shows([x, y]);
    if (element.hidden) return;
    const pairs = values(state, row, 12);
    const lines = pairs.slice(0, 10).map(([name, value]) => pair([name, shortened(value, 90)]));
    const name = el("strong", {}, shortened(state.nameOf(row), 120));
    fill(element, name, ...lines, pairs.length > lines.length && note("Click for the rest."));
    const { left, top } = panel.surface.getBoundingClientRect();
    const beside = (at: number, size: number, room: number) =>
      Math.max(4, at + 14 + size < room ? at + 14 : at - 14 - size);
    const { offsetWidth, offsetHeight } = element;
    element.style.translate = `${beside(left + x, offsetWidth, innerWidth)}px ${beside(top + y, offsetHeight, innerHeight)}px`;
  });
  return element;
}

export function rowSection(state: State): HTMLElement {
  const element = section("Row");
  state.keep(["focus", "color", "findings", "theme"], () => {
    const row = state.focus;
    element.hidden = row === NO_ROW;
    if (element.hidden) return;
    const [pairs, neighbors] = [values(state, row, 2000), state.neighborsOf(row)];
    if (state.data.names) pairs.unshift([state.data.names.name, state.nameOf(row)], ["row", String(row + 1)]);
    const select = () => state.select(Uint32Array.of(row, ...neighbors));
    const list = el("div", { className: "list", role: "group", ariaLabel: "Neighbours" });
    list.append(...Array.from(neighbors, (neighbor) => rowEntry(state, neighbor)));
    fill(
      element,
      heading(
        state.nameOf(row),
        iconButton("close", "Close the row", () => state.focusOn(NO_ROW)),
      ),
      growing(pairs.length, 8, (at) => pair(pairs[at])),
      ...(neighbors.length > 0
        ? [
            subheading("Neighbours in the input", "nearest first"),
            list,
            button("Select them", select, "link"),
          ]
        : [note("This page does not hold this row's neighbours.")]),
    );
  });
  return element;
}

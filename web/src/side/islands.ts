// The list of islands, each with its verdict.

import type { Island } from "../data";
import { clipped, el, fill, note } from "../dom";
import { counted, signed } from "../format";
import { profiles, rowsOfIsland } from "../islands";
import { combination } from "../plot/panel";
import type { State } from "../state";
import { entry, figure, growing, heading, section, verdict } from "./parts";

export function islandsSection(state: State): HTMLElement {
  const element = section("Islands");
  state.keep(["findings"], () => {
    const { data, map } = state;
    const { findings } = map;
    element.hidden = !findings;
    if (!findings) return;
    const line = (at: number) => {
      const [island, { name, size }] = [findings.islands[at], profiles(data, findings)[at]];
      const traits = island.traits.slice(0, 3).map(({ name, effect }) => `${name} ${signed(effect)}`);
      const title = clipped(`Island ${at + 1}${name ? `: ${name}` : ""}`);
      return entry(
        (event) => state.select(rowsOfIsland(findings, at), combination(event)),
        el(
          "span",
          { className: "stack" },
          el("span", { className: "row" }, title, verdict(island)),
          el("span", { className: "row note" }, clipped(traits.join(", ")), figure(counted(size, "row"))),
        ),
      );
    };
    fill(
      element,
      heading("Islands", data.maps.length > 1 && figure(map.title)),
      note(reading(findings.islands)),
      findings.islands.length > 1 && growing(findings.islands.length, 12, line),
    );
  });
  return element;
}

function reading(islands: Island[]): string {
  if (islands.length < 2) return "The map shows no separate groups.";
  if (islands.some(({ supported }) => supported)) return "The groups on the map, each tested in the input.";
  return "None of the map's groups is set apart in the input: they are pieces of one cloud or curve.";
}

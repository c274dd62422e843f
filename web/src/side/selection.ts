// The selection, and what sets it apart.

import { type Column, classSizes, countClasses } from "../columns";
import { cohesion, type Enrichment, effects, enrichments, meanOf, type NamedEffect } from "../contrast";
import { csv, fileStem } from "../csv";
import { button, type Child, clipped, download, el, fill, iconButton, note, withFlags } from "../dom";
import { counted, percent, rounded, signed } from "../format";
import type { State } from "../state";
import {
  barred,
  effectLength,
  entry,
  figure,
  growing,
  heading,
  rowEntry,
  section,
  subheading,
  traits,
  verdict,
} from "./parts";

export function selectionSection(state: State): HTMLElement {
  const element = section("Selection");
  state.keep(["selection", "findings", "theme", "color"], () => {
    element.hidden = state.selection.length === 0;
    fill(element, ...(element.hidden ? [] : describe(state)));
  });
  return element;
}

function describe(state: State): Child[] {
  const { data, selection } = state;
  const save = () => download(`${fileStem(data)}_selection.csv`, csv(data, selection));
  const having = (role: Column["role"]) => data.columns.filter((column) => column.role === role);
  const [annotations, features] = [having("annotation"), having("feature")];
  return [
    heading(
      `${counted(selection.length, "row")} selected`,
      button("Save CSV", save),
      iconButton("close", "Clear the selection", () => state.select(new Uint32Array())),
    ),
    note(overview(state)),
    ...effectList(state, "Features", effects(state, features, data.features)),
    ...enrichmentList(state, "Categorical features", enrichments(state, features)),
    ...enrichmentList(state, "Annotations", enrichments(state, annotations)),
    ...effectList(
      state,
      "Numeric annotations",
      effects(state, annotations).filter(({ effect }) => Math.abs(effect) >= 0.2),
    ),
    ...islands(state),
    data.advice && el("p", { className: "note advice" }, ...withFlags(data.advice)),
    subheading("Rows"),
    growing(selection.length, 5, (at) => rowEntry(state, selection[at])),
  ];
}

function overview(state: State): string {
  const { selection, placed, map } = state;
  const [trust, kept] = [map.findings?.trust.key, cohesion(state)];
  const mean = trust?.kind === "range" ? meanOf(trust.values, selection) : Number.NaN;
  return [
    `${percent(selection.length / placed.length)} of all rows.`,
    kept === undefined ? "" : `${percent(kept)} of their neighbours in the input are selected too.`,
    Number.isNaN(mean) ? "" : `Mean trust ${mean.toFixed(2)}.`,
  ].join(" ");
}

function effectList(state: State, title: string, found: NamedEffect[]): Child[] {
  const line = (at: number) => {
    const { name, choice, effect, inside, outside } = found[at];
    const means = el("span", { className: "figure faint" }, `${rounded(inside, 3)} / ${rounded(outside, 3)}`);
    const line = entry(() => state.colorBy(choice), clipped(name), means, figure(signed(effect)));
    return barred(line, effectLength(effect, found[0].effect), effect < 0);
  };
  if (found.length === 0) return [];
  return [subheading(title, "here / rest, effect"), named(title, growing(found.length, 6, line))];
}

function enrichmentList(state: State, title: string, found: Enrichment[]): Child[] {
  const line = (at: number) => {
    const { column, key, code, inside, outside } = found[at];
    const fold = inside / outside;
    const shares = el("span", { className: "figure faint" }, `${percent(inside)} / ${percent(outside)}`);
    const times = figure(outside > 0 ? `×${fold.toFixed(fold < 10 ? 1 : 0)}` : "only");
    const name = clipped(`${column.name}: ${key.names[code]}`);
    return barred(
      entry(() => state.colorBy(`table:${column.name}`), name, shares, times),
      inside,
    );
  };
  if (found.length === 0) return [];
  return [subheading(title, "here / rest, ratio"), named(title, growing(found.length, 6, line))];
}

const named = (ariaLabel: string, list: HTMLElement) => Object.assign(list, { role: "group", ariaLabel });

/** The islands that the selection mostly lies in. Their summaries stand in for features that are left out. */
function islands({ selection, placed, map, data }: State): Child[] {
  if (!map.findings || map.findings.islands.length < 2) return [];
  const { key } = map.findings.island;
  const [counts, sizes] = [countClasses(key, selection), classSizes(key, placed)];
  const met = [...map.findings.islands.entries()].filter(([at]) => counts[at] >= selection.length / 20);
  met.sort(([a], [b]) => counts[b] - counts[a]);
  return met.slice(0, 3).map(([at, island]) => {
    const [share, covered] = [percent(counts[at] / selection.length), percent(counts[at] / sizes[at])];
    const lists = data.advice !== "" && island.traits.length > 0;
    return el(
      "div",
      { className: "island" },
      el("div", { className: "row" }, el("h3", {}, `Island ${at + 1}`), verdict(island)),
      note(`${share} of the selection; ${covered} of the island.`),
      met.length === 1 && note(island.summary),
      lists && subheading("The whole island's features", "effect size"),
      ...(lists ? traits(island) : []),
    );
  });
}

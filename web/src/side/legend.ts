// The choice of colours, and the legend that filters.

import { type Classes, classSizes, inks, type Range, rowsWhere, stepper, ticks } from "../columns";
import { button, clipped, el, fill, iconButton, note, swatch } from "../dom";
import { counted, rounded, whole } from "../format";
import { classColor, css, legible } from "../shading";
import type { Choice, Filter, State } from "../state";
import { entry, figure, heading, section } from "./parts";

/** The search box finds the features past these, and the classes past these. */
const [MOST_FEATURES, MOST_CLASSES] = [1000, 500];

export function legendSection(state: State): HTMLElement {
  const chooser = el("select", {
    ariaLabel: "Colour by",
    onchange: () => state.colorBy(chooser.value as Choice),
  });
  const [legend, filters] = [el("div", { className: "legend" }), el("div", { className: "filters" })];
  let shown: string | undefined;
  state.keep(["columns", "color"], () => {
    // A live run replaces its columns often, and that must not close a list that is open.
    const groups = choices(state);
    if (shown !== JSON.stringify(groups))
      fill(chooser, option(["none", "Nothing"]), ...groups.map(optionGroup));
    shown = JSON.stringify(groups);
    chooser.value = state.column()?.key ? state.color : "none";
  });
  state.keep(["columns", "color", "findings", "filters", "theme"], () => {
    const key = state.column()?.key;
    const scrolled = legend.querySelector(".list")?.scrollTop ?? 0;
    fill(legend, ...(!key ? [] : key.kind === "classes" ? classes(state, key) : range(state, key)));
    legend.querySelector(".list")?.scrollTo(0, scrolled);
    fill(
      filters,
      ...state.filters.map((filter) => chip(state, filter)),
      state.filters.length > 0 && tally(state),
    );
  });
  const element = section("Legend");
  element.append(heading("Colour", chooser), legend, filters);
  return element;
}

type Option = [Choice, string];

const option = ([value, name]: Option) => el("option", { value }, name);

const optionGroup = ([label, options]: [string, Option[]]) =>
  options.length > 0 && el("optgroup", { label }, ...options.map(option));

function choices({ data, color }: State): [string, Option[]][] {
  const having = (role: string) =>
    data.columns.filter((c) => c.role === role && c.key).map(({ name }): Option => [`table:${name}`, name]);
  const findings = (["island", "trust"] as const).map((name): Option => [`map:${name}`, name]);
  const features = (data.features?.names ?? []).map((name, at): Option => [`feature:${at}`, name]);
  return [
    ["Annotations", having("annotation")],
    ["Results", [...(data.maps.some((map) => map.findings) ? findings : []), ...having("result")]],
    ["Features", [...having("feature"), ...features.filter(([f], at) => at < MOST_FEATURES || f === color)]],
  ];
}

function classes(state: State, key: Classes): HTMLElement[] {
  const [{ hidden }, sizes] = [state.filter(), classSizes(key, state.placed)];
  const codes = [...key.names.keys()].filter((code) => sizes[code] > 0);
  const listed = codes.filter((code, at) => at < MOST_CLASSES || code === key.missing);
  const line = (code: number) => {
    const name = key.names[code];
    const flip = () => {
      const changed = new Set(hidden);
      if (!changed.delete(code)) changed.add(code);
      state.setFilter({ hidden: changed });
    };
    const color = swatch(css(legible(classColor(key, code), state.dark)));
    const toggle = entry(flip, color, clipped(name), figure(whole(sizes[code])));
    Object.assign(toggle, { role: "checkbox", ariaChecked: String(!hidden.has(code)), ariaLabel: name });
    const only = button(
      "only",
      () => state.setFilter({ hidden: new Set(codes.filter((c) => c !== code)) }),
      "link",
    );
    only.ariaLabel = `Show only ${name}`;
    return el("div", { className: "class" }, toggle, only);
  };
  const list = el("div", { className: "list" }, ...listed.map(line));
  const unlisted = codes.length - listed.length;
  return unlisted > 0 ? [list, note(`And ${whole(unlisted)} rarer ones, which the search finds.`)] : [list];
}

/** A histogram in the colours of the bar, and the limits of the rows to show. */
function range(state: State, key: Range): HTMLElement[] {
  const { limits } = state.filter();
  const counts = new Array<number>(40).fill(0);
  const stepOf = stepper(key, counts.length);
  for (const value of key.values) if (Number.isFinite(value)) counts[stepOf(value)]++;
  const bars = counts.map((count, at) => {
    const [bar, share] = [el("div"), (at + 0.5) / counts.length];
    bar.style.height = `${(40 * count) / Math.max(...counts, 1)}px`;
    bar.style.color = css(legible(inks.ramp[Math.floor(share * inks.ramp.length)], state.dark));
    bar.classList.toggle("off", at < stepOf(limits[0]) || at > stepOf(limits[1]));
    return bar;
  });
  const inputs = ["Lowest value shown", "Highest value shown"].map((ariaLabel, at) => {
    const value = Number.isFinite(limits[at]) ? String(limits[at]) : "";
    return el("input", {
      type: "number",
      step: "any",
      ariaLabel,
      value,
      placeholder: ["lowest", "highest"][at],
    });
  });
  const limit = (at: number, open: number) => (inputs[at].value === "" ? open : inputs[at].valueAsNumber);
  for (const input of inputs) {
    // After the focus has moved on, so that redrawing the legend keeps it.
    input.onchange = () =>
      setTimeout(() => state.setFilter({ limits: [limit(0, -Infinity), limit(1, Infinity)] }));
  }
  return [
    el("div", { className: "histogram" }, ...bars),
    el("div", { className: "row ends" }, ...ticks(key).map((tick) => figure(rounded(tick)))),
    el("div", { className: "row limits" }, "Show", inputs[0], "to", inputs[1]),
  ];
}

function chip(state: State, filter: Filter): HTMLElement {
  const name = state.column(filter.choice, filter.map)?.name ?? "";
  const [low, high] = filter.limits.map((limit, at) => Number.isFinite(limit) && `${"≥≤"[at]} ${limit}`);
  const says =
    filter.hidden.size > 0
      ? `: ${whole(filter.hidden.size)} hidden`
      : ` ${[low, high].filter(Boolean).join(", ")}`;
  const remove = () => state.setFilters(state.filters.filter((other) => other !== filter));
  return el(
    "div",
    { className: "chip" },
    clipped(name + says),
    iconButton("close", `Stop filtering by ${name}`, remove),
  );
}

function tally(state: State): HTMLElement {
  const rows = rowsWhere(state.data.rows, (row) => state.visible[row] === 1);
  const says = `${whole(rows.length)} of ${counted(state.placed.length, "row")} shown. `;
  return note(
    says,
    button("Select them", () => state.select(rows), "link"),
  );
}

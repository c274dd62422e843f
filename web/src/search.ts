// The search box: values in any column, rows by number, and columns or features to colour by.

import { type Column, rowsWhere } from "./columns";
import { clipped, el, fill } from "./dom";
import { counted } from "./format";
import type { Choice, State } from "./state";

interface Suggestion {
  text: string;
  detail: string;
  act(): void;
}

/** Without case or accents. */
const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").trim().toLowerCase();

const plainTexts = new WeakMap<string[], string[]>();

function searchable(texts: string[]): string[] {
  const known = plainTexts.get(texts) ?? texts.map(plain);
  plainTexts.set(texts, known);
  return known;
}

function suggest(state: State, typed: string): Suggestion[] {
  const { columns, rows, features } = state.data;
  const query = plain(typed);
  const show = (found: Uint32Array) => {
    state.select(found.length > 1 ? found : new Uint32Array());
    state.focusOn(found.length > 1 ? -1 : found[0]);
  };
  const exact: Suggestion[] = [];
  const partial: Suggestion[] = [];
  const containing = new Uint8Array(rows);
  for (const { name, spelling } of columns.filter(isSearched)) {
    if (!spelling) continue;
    const { codes, texts } = spelling;
    const matches = new Uint8Array(texts.length);
    searchable(texts).forEach((text, code) => {
      if (!text.includes(query)) return;
      matches[code] = 1;
      const list = text === query ? exact : partial;
      const act = () => show(rowsWhere(rows, (row) => codes[row] === code));
      if (list.length < 6) list.push({ text: texts[code], detail: name, act });
    });
    for (let row = 0; row < rows; row++) containing[row] |= matches[codes[row]];
  }
  const number = Number(query.match(/^(?:row |#)?(\d+)$/)?.[1]);
  if (number >= 1 && number <= rows) {
    exact.push({ text: `Row ${number}`, detail: "by number", act: () => show(Uint32Array.of(number - 1)) });
  }
  const all = rowsWhere(rows, (row) => containing[row] === 1);
  if (partial.length > 0 && exact.length + partial.length > 1) {
    partial.unshift({
      text: `All with “${typed.trim()}”`,
      detail: counted(all.length, "row"),
      act: () => show(all),
    });
  }

  const colorings: Suggestion[] = [];
  const offer = (text: string, folded: string, choice: Choice) => {
    const list = folded === query ? exact : colorings;
    if (folded.includes(query) && list.length < 8) {
      list.push({ text, detail: "colour by", act: () => state.colorBy(choice) });
    }
  };
  for (const { name, key } of columns) if (key) offer(name, plain(name), `table:${name}`);
  for (const [at, name] of features ? searchable(features.names).entries() : []) {
    offer(features?.names[at] ?? name, name, `feature:${at}`);
  }
  return [...exact, ...partial, ...colorings.slice(0, 4)];
}

/** Measurements are for filtering; whole numbers may be identifiers. */
function isSearched({ key }: Column): boolean {
  return key?.kind !== "range" || key.values.every((value) => !(value % 1));
}

export function searchBox(state: State): { element: HTMLElement; input: HTMLInputElement } {
  const list = el("div", { id: "suggestions", role: "listbox", ariaLabel: "Matches", hidden: true });
  const input = el("input", { type: "search", placeholder: "Search", ariaLabel: "Search", role: "combobox" });
  Object.assign(input, { spellcheck: false, autocomplete: "off", ariaExpanded: "false" });
  input.setAttribute("aria-controls", list.id);
  let suggestions: Suggestion[] = [];
  let active = 0;

  const open = (isOpen: boolean) => {
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  };
  const take = (at: number) => {
    suggestions[at]?.act();
    open(suggestions.length === 0);
  };
  const render = () => {
    const options = suggestions.map(({ text, detail }, at) => {
      const option = el("div", { id: `suggestion-${at}`, className: "entry", role: "option" }, clipped(text));
      option.append(el("span", { className: "figure" }, detail));
      return Object.assign(option, { ariaSelected: String(at === active), onclick: () => take(at) });
    });
    fill(list, ...options, options.length === 0 && el("p", { className: "note" }, "Nothing matches."));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  };
  input.oninput = input.onfocus = () => {
    open(plain(input.value) !== "");
    [suggestions, active] = [list.hidden ? [] : suggest(state, input.value), 0];
    render();
  };
  input.onblur = () => open(false);
  // Keeps the focus in the box, so that the list is still there when the click ends.
  list.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && suggestions.length > 0) {
      event.preventDefault();
      active = (active + step + suggestions.length) % suggestions.length;
      open(true);
      render();
    } else if (event.key === "Enter" && plain(input.value) !== "") take(active);
    else if (event.key === "Escape" && input.value === "") input.blur();
  };
  return { element: el("div", { className: "search" }, input, list), input };
}

// Pieces that the side bar's sections share.

import type { Island } from "../data";
import { button, type Child, clipped, el, swatch } from "../dom";
import { signed } from "../format";
import { verdictOf } from "../islands";
import { css, legible, rowColor } from "../shading";
import { NO_ROW, type State } from "../state";

export const section = (label: string): HTMLElement => el("section", { ariaLabel: label });

export const heading = (title: string, ...tools: Child[]): HTMLElement =>
  el("div", { className: "row heading" }, el("h2", { title }, title), ...tools);

export const figure = (text: string): HTMLElement => el("span", { className: "figure" }, text);

export const subheading = (title: string, unit = ""): HTMLElement =>
  el("div", { className: "row" }, el("h3", {}, title), figure(unit));

/** A line with a bar behind it, of a length from 0 to 1. */
export function barred(line: HTMLElement, length: number, negative = false): HTMLElement {
  line.classList.add("entry", "barred");
  line.classList.toggle("negative", negative);
  line.style.setProperty("--length", `${Math.round(length * 100)}%`);
  return line;
}

/** A weak effect has a short bar even where it is the largest. */
export const effectLength = (effect: number, largest: number): number =>
  Math.min(Math.abs(effect), 20) / Math.max(2, Math.min(Math.abs(largest), 20));

export function entry(onclick: (event: MouseEvent) => void, ...children: Child[]): HTMLButtonElement {
  return el("button", { type: "button", className: "entry", onclick }, ...children);
}

export function verdict(island: Island): HTMLElement {
  return el("span", { className: island.supported ? "verdict good" : "verdict doubt" }, verdictOf(island));
}

export function traits({ traits }: Island): HTMLElement[] {
  const largest = Math.max(...traits.map(({ effect }) => Math.abs(effect)));
  return traits.map(({ name, effect }) =>
    barred(el("div", {}, clipped(name), figure(signed(effect))), effectLength(effect, largest), effect < 0),
  );
}

/** A row by name, which rings its point under the pointer and opens it on a click. */
export function rowEntry(state: State, row: number): HTMLElement {
  const column = state.column();
  const color = swatch(css(legible(rowColor(column, row), state.dark)));
  const value = column?.key?.kind === "classes" && column !== state.data.names && column.text(row);
  const line = entry(() => state.focusOn(row), color, clipped(state.nameOf(row)), value && figure(value));
  line.onpointerenter = () => state.hoverOn(row);
  line.onpointerleave = () => state.hoverOn(NO_ROW);
  return line;
}

/** The first `count` of a list's lines, with a button that adds more. */
export function growing(total: number, count: number, line: (at: number) => HTMLElement): HTMLElement {
  const list = el("div", { className: "list" });
  const grow = (upTo: number) => {
    const [from, to] = [list.children.length, Math.min(total, upTo)];
    for (let at = from; at < to; at++) list.append(line(at));
    if (to === total) return;
    const more = () => {
      list.lastElementChild?.remove();
      grow(to + 50);
      (list.children[to] as HTMLElement).focus();
    };
    list.append(button(`Show more (${total - to})`, more, "link"));
  };
  grow(total > count + 2 ? count : total);
  return list;
}

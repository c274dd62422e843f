// From the colouring, the filters and the selection to a colour and a layer for each point.

import { type Classes, type Column, inks, stepper } from "./columns";
import type { State } from "./state";

/** Higher layers are drawn over lower ones. */
export const LAYER = { hidden: 0, dimmed: 1, grey: 2, usual: 3 };

const channels = (color: number) => [color >> 16, (color >> 8) & 255, color & 255];

export const css = (color: number): string => `#${color.toString(16).padStart(6, "0")}`;

export function themeColor(name: "ink" | "faint" | "line" | "paper" | "accent" | "good" | "doubt"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** The colours were chosen for white paper, so on a dark one the darkest are brightened. */
export function legible(color: number, dark: boolean): number {
  if (!dark) return color;
  if (color === inks.grey) return 0x565c66;
  const [red, green, blue] = channels(color);
  const brightness = 0.3 * red + 0.55 * green + 0.15 * blue;
  const lift = Math.max(0, 130 - brightness) * 0.55;
  return [red, green, blue].reduce((all, part) => (all << 8) | Math.min(255, Math.round(part + lift)), 0);
}

export const classColor = (key: Classes, code: number): number =>
  code === key.missing ? inks.grey : (key.colors[code] ?? inks.grey);

export function rowColor(column: Column | undefined, row: number): number {
  const key = column?.key;
  if (!key) return inks.plain;
  if (key.kind === "classes") return classColor(key, key.codes[row]);
  return Number.isFinite(key.values[row]) ? inks.ramp[stepper(key)(key.values[row])] : inks.grey;
}

/** Red, green, blue and layer, a byte each. */
export function shade(state: State, column: Column | undefined): Uint32Array {
  const { visible, selected, dark } = state;
  const pack = (color: number) => {
    const [red, green, blue] = channels(legible(color, dark));
    return red | (green << 8) | (blue << 16) | ((color === inks.grey ? LAYER.grey : LAYER.usual) << 24);
  };
  const shades = new Uint32Array(visible.length);
  const [key, grey] = [column?.key, pack(inks.grey)];
  if (key?.kind === "classes") {
    const table = new Uint32Array(key.names.length).fill(grey);
    for (const code of key.colors.slice(0, table.length).keys()) table[code] = pack(classColor(key, code));
    for (let row = 0; row < shades.length; row++) shades[row] = table[key.codes[row]];
  } else if (key) {
    const [table, stepOf] = [Uint32Array.from(inks.ramp, pack), stepper(key)];
    for (let row = 0; row < shades.length; row++) {
      shades[row] = Number.isFinite(key.values[row]) ? table[stepOf(key.values[row])] : grey;
    }
  } else shades.fill(pack(inks.plain));

  const dims = state.selection.length > 0;
  for (let row = 0; row < shades.length; row++) {
    if (!visible[row]) shades[row] = LAYER.hidden;
    else if (dims && !selected[row]) shades[row] = (shades[row] & 0xffffff) | (LAYER.dimmed << 24);
  }
  return shades;
}

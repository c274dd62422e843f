// What sets a selection apart from the other rows.

import { type Classes, type Column, classSizes, countClasses, type Range } from "./columns";
import { type Effect, Features } from "./features";
import type { Choice, State } from "./state";

export interface Enrichment {
  column: Column;
  key: Classes;
  code: number;
  /** The class's share of the selection, and of the rest. */
  inside: number;
  outside: number;
  /** The correlation between being selected and being in the class. */
  phi: number;
}

export type NamedEffect = Effect & { name: string; choice: Choice };

/** The classes that are commoner in the selection, the most telling first. */
export function enrichments({ selection, placed }: State, columns: Column[]): Enrichment[] {
  const [chosen, rest] = [selection.length, placed.length - selection.length];
  const found: Enrichment[] = [];
  for (const column of columns) {
    const { key } = column;
    if (key?.kind !== "classes") continue;
    const sizes = classSizes(key, placed);
    countClasses(key, selection).forEach((count, code) => {
      const size = sizes[code];
      // A class of one row is a name, and says nothing of a group.
      if (count === 0 || size === 1) return;
      const [inside, outside] = [count / chosen, (size - count) / rest];
      const phi = (inside - outside) * Math.sqrt((chosen * rest) / (size * (placed.length - size)));
      // Chance alone gives phi a standard deviation of one over the root of the rows.
      const matters = phi > 0.05 || inside > 0.1;
      if (phi * Math.sqrt(placed.length) > 2 && matters)
        found.push({ column, key, code, inside, outside, phi });
    });
  }
  return found.sort((a, b) => b.phi - a.phi);
}

const asMatrix = new WeakMap<Range, Features>();

/** The effects of some columns of numbers and, if given, of the features; the largest first. */
export function effects(
  { selection, placed, data }: State,
  columns: Column[],
  features?: Features | null,
): NamedEffect[] {
  const ofColumns = columns.flatMap(({ name, key }): NamedEffect[] => {
    if (key?.kind !== "range") return [];
    const matrix = asMatrix.get(key) ?? new Features([name], data.rows, key.values);
    asMatrix.set(key, matrix);
    return matrix.effects(selection, placed).map((effect) => ({ ...effect, name, choice: `table:${name}` }));
  });
  const ofFeatures = features?.effects(selection, placed).map(
    (effect): NamedEffect => ({
      ...effect,
      name: features.names[effect.column],
      choice: `feature:${effect.column}`,
    }),
  );
  return [...ofColumns, ...(ofFeatures ?? [])].sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
}

/** The share of the selected rows' neighbours in the input that are selected too. */
export function cohesion({ selection, selected, data }: State): number | undefined {
  if (!data.neighbors) return undefined;
  const { count, rows } = data.neighbors;
  let [kept, all] = [0, 0];
  for (const row of selection) {
    for (let at = row * count; at < (row + 1) * count && rows[at] < data.rows; at++, all++)
      kept += selected[rows[at]];
  }
  return all > 0 ? kept / all : undefined;
}

export function meanOf(values: ArrayLike<number>, rows: Uint32Array): number {
  let [sum, count] = [0, 0];
  for (let at = 0; at < rows.length; at++) {
    if (!Number.isFinite(values[rows[at]])) continue;
    sum += values[rows[at]];
    count++;
  }
  return sum / count;
}

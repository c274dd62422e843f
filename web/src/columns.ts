// A value for each row, and what it means as a colour.

import { rounded } from "./format";

export type Codes = Uint8Array | Uint16Array | Uint32Array;
export type Floats = Float32Array | Float64Array;

/** Classes past the end of `colors` are grey. */
export interface Classes {
  kind: "classes";
  names: string[];
  colors: number[];
  codes: Codes;
  /** The class of the rows that have no value, or -1. */
  missing: number;
}

export interface Range {
  kind: "range";
  values: Floats;
  ends: [number, number];
}

export interface Column {
  name: string;
  /** Results and annotations make up the output table. */
  role: "result" | "annotation" | "feature";
  text(row: number): string;
  /** Absent where every row has a text of its own. */
  key?: Classes | Range;
  /** The distinct texts and each row's place among them, for searching. */
  spelling?: { texts: string[]; codes: Codes };
}

/** The colours of the product's pictures, which come with the data. */
export const inks = { palette: [0], ramp: [0], grey: 0, plain: 0 };

export function numberColumn(name: string, values: Floats, ends = usualEnds(values)): Column {
  return { name, role: "result", text: (row) => rounded(values[row]), key: { kind: "range", values, ends } };
}

export function classColumn(name: string, names: string[], codes: Codes, colors = inks.palette): Column {
  const key: Classes = { kind: "classes", names, colors, codes, missing: -1 };
  return { name, role: "result", text: (row) => names[codes[row]], key };
}

/** From the 1st to the 99th percentile of a sample, so that a few far values do not stretch the colours. */
function usualEnds(values: Floats): [number, number] {
  const finite = (values as Float64Array).filter(Number.isFinite);
  const stride = Math.ceil(finite.length / 20_000);
  const sample = finite.filter((_, at) => at % stride === 0).sort();
  const tail = Math.floor(sample.length / 100);
  const [low, high] = [sample[tail] ?? 0, sample[sample.length - 1 - tail] ?? 0];
  if (high > low) return [low, high];
  return [finite.reduce((a, b) => Math.min(a, b), low), finite.reduce((a, b) => Math.max(a, b), high)];
}

/** The rows of each class, among `rows`. */
export function countClasses({ names, codes }: Classes, rows: Uint32Array): Uint32Array {
  const counts = new Uint32Array(names.length);
  for (let at = 0; at < rows.length; at++) counts[codes[rows[at]]]++;
  return counts;
}

const knownSizes = new WeakMap<Classes, { rows: Uint32Array; sizes: Uint32Array }>();

/** As `countClasses`, and remembered: for the rows that have a place, which seldom change. */
export function classSizes(key: Classes, rows: Uint32Array): Uint32Array {
  const known = knownSizes.get(key);
  const sizes = known?.rows === rows ? known.sizes : countClasses(key, rows);
  knownSizes.set(key, { rows, sizes });
  return sizes;
}

export function rowsWhere(rows: number, test: (row: number) => boolean): Uint32Array {
  const found = new Uint32Array(rows);
  let count = 0;
  for (let row = 0; row < rows; row++) if (test(row)) found[count++] = row;
  return found.slice(0, count);
}

export function everyRow(rows: number): Uint32Array {
  const all = new Uint32Array(rows);
  for (let row = 0; row < rows; row++) all[row] = row;
  return all;
}

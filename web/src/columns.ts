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
  /** If given, the colours are even in asinh(value/knee): a logarithm that passes through 0. */
  knee?: number | null;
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

export function numberColumn(name: string, values: Floats, ends?: Range["ends"]): Column {
  const key: Range = { kind: "range", values, ...(ends ? { ends } : usualBar(values)) };
  return { name, role: "result", text: (row) => rounded(values[row]), key };
}

export function classColumn(name: string, names: string[], codes: Codes, colors = inks.palette): Column {
  const key: Classes = { kind: "classes", names, colors, codes, missing: -1 };
  return { name, role: "result", text: (row) => names[codes[row]], key };
}

/**
 * From the 1st to the 99th percentile of a sample, so that a few far values do not stretch the colours; and
 * bent, as in the pictures, where most of an even bar would be spent on a few values.
 */
function usualBar(values: Floats): Pick<Range, "ends" | "knee"> {
  const finite = (values as Float64Array).filter(Number.isFinite);
  const stride = Math.ceil(finite.length / 20_000);
  const sample = finite.filter((_, at) => at % stride === 0).sort();
  const tail = Math.floor(sample.length / 100);
  const [low, high] = [sample[tail] ?? 0, sample[sample.length - 1 - tail] ?? 0];
  if (high === low) {
    return {
      ends: [finite.reduce((a, b) => Math.min(a, b), low), finite.reduce((a, b) => Math.max(a, b), high)],
    };
  }
  const nonzero = sample.filter((value) => value !== 0);
  const small = nonzero.filter((value) => Math.abs(value) < high / 10);
  const isSkewed = nonzero.length >= 20 && small.length * 2 > nonzero.length && low > -high / 4;
  return { ends: [low, high], knee: isSkewed ? high / 50 : null };
}

/** Which of a colour bar's `steps` a value falls in. */
export function stepper({ ends, knee }: Range, steps = inks.ramp.length): (value: number) => number {
  const [low, high] = knee ? ends.map((end) => Math.asinh(end / knee)) : ends;
  return (value) => {
    const share = high > low ? ((knee ? Math.asinh(value / knee) : value) - low) / (high - low) : 0.5;
    return Math.max(0, Math.min(steps - 1, Math.floor(share * steps)));
  };
}

/** The values at the foot, the middle and the head of a colour bar. */
export function ticks({ ends: [low, high], knee }: Range): number[] {
  const bent = knee && knee * Math.sinh((Math.asinh(low / knee) + Math.asinh(high / knee)) / 2);
  return [low, knee ? Number(bent) : (low + high) / 2, high];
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

// A matrix of numbers, dense or sparse, and how some of its rows differ from the rest.

import type { Floats } from "./columns";

export interface Effect {
  column: number;
  /** The difference of the means, over the root of the two sides' mean variance. */
  effect: number;
  inside: number;
  outside: number;
}

interface Sums {
  rows: Uint32Array;
  missing: Float64Array;
  first: Float64Array;
  second: Float64Array;
}

export class Features {
  private totals?: Sums;
  /** A value of each column, taken off before summing so that a large offset costs no digits. */
  private readonly origins: Float64Array;

  constructor(
    readonly names: string[],
    private readonly rows: number,
    private readonly values: Floats,
    private readonly pattern?: { offsets: Uint32Array; indices: Uint32Array },
  ) {
    this.origins = Float64Array.from(names, (_, column) => {
      for (let row = 0; row < rows && !pattern; row++) {
        if (Number.isFinite(this.at(row, column))) return this.at(row, column);
      }
      return 0;
    });
  }

  at(row: number, column: number): number {
    if (!this.pattern) return this.values[row * this.names.length + column];
    const { offsets, indices } = this.pattern;
    for (let at = offsets[row]; at < offsets[row + 1]; at++)
      if (indices[at] === column) return this.values[at];
    return 0;
  }

  /** In the precision that it is stored in, which a filter's limits are rounded to. */
  column(column: number): Floats {
    const Kind = this.values instanceof Float32Array ? Float32Array : Float64Array;
    return new Kind(this.rows).map((_, row) => this.at(row, column));
  }

  /** Some of a row's columns: the first ones, or of a sparse row those with the largest values. */
  leading(row: number, count: number): number[] {
    if (!this.pattern) return this.names.slice(0, count).map((_, column) => column);
    const { offsets, indices } = this.pattern;
    const entries = Array.from({ length: offsets[row + 1] - offsets[row] }, (_, at) => offsets[row] + at);
    entries.sort((a, b) => Math.abs(this.values[b]) - Math.abs(this.values[a]));
    return entries.slice(0, count).map((at) => indices[at]);
  }

  /** The effect of each column that varies: `rows` against the rest of `among`, with missing values left out. */
  effects(rows: Uint32Array, among: Uint32Array): Effect[] {
    if (this.totals?.rows !== among) this.totals = this.sums(among);
    const [all, some] = [this.totals, this.sums(rows)];
    const effects = this.names.map((_, column) => {
      const count = rows.length - some.missing[column];
      const rest = among.length - all.missing[column] - count;
      const inside = some.first[column] / count;
      const outside = (all.first[column] - some.first[column]) / rest;
      const own = some.second[column] / count - inside ** 2;
      const other = (all.second[column] - some.second[column]) / rest - outside ** 2;
      // The sums' rounding must not pass for a difference where there is no spread either.
      const noise = (1e-12 * all.second[column]) / (count + rest);
      const effect = (inside - outside) / Math.sqrt(Math.max((own + other) / 2, noise));
      const origin = this.origins[column];
      return { column, effect, inside: inside + origin, outside: outside + origin };
    });
    return effects.filter(({ effect }) => Number.isFinite(effect));
  }

  private sums(rows: Uint32Array): Sums {
    const { values, origins, pattern } = this;
    const width = this.names.length;
    const [missing, first, second] = [0, 1, 2].map(() => new Float64Array(width));
    for (let place = 0; place < rows.length; place++) {
      const row = rows[place];
      const start = pattern ? pattern.offsets[row] : row * width;
      const end = pattern ? pattern.offsets[row + 1] : start + width;
      for (let at = start; at < end; at++) {
        const column = pattern ? pattern.indices[at] : at - start;
        const value = values[at] - origins[column];
        if (Number.isFinite(value)) {
          first[column] += value;
          second[column] += value * value;
        } else missing[column]++;
      }
    }
    return { rows, missing, first, second };
  }
}

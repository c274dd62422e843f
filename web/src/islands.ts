// What the labels and the list of islands both say.

import { countClasses, everyRow, rowsWhere } from "./columns";
import type { Dataset, Findings, Island } from "./data";

export interface Profile {
  size: number;
  /** The label's class that most of the island's rows have, if one does. */
  name: string | undefined;
  /** A few hundred of its rows, enough to say where it is. */
  sample: number[];
}

export const verdictOf = ({ supported }: Island): string => (supported ? "set apart" : "not set apart");

const known = new WeakMap<Findings, Profile[]>();

export function profiles(data: Dataset, findings: Findings): Profile[] {
  const found = known.get(findings) ?? describe(data, findings);
  known.set(findings, found);
  return found;
}

function describe({ label }: Dataset, { island, islands }: Findings): Profile[] {
  const { codes } = island.key;
  const sizes = countClasses(island.key, everyRow(codes.length));
  const classes = label?.key?.kind === "classes" ? label.key : undefined;
  const samples = island.key.names.map((): number[] => []);
  // Boyer and Moore's vote finds the only class that can have a majority.
  const [seen, leaders, leads, votes] = [0, 1, 2, 3].map(() => new Uint32Array(sizes.length));
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (seen[code]++ % Math.ceil(sizes[code] / 200) === 0) samples[code].push(row);
    if (!classes) continue;
    if (leads[code] === 0) leaders[code] = classes.codes[row];
    leads[code] += leaders[code] === classes.codes[row] ? 1 : -1;
  }
  for (let row = 0; classes && row < codes.length; row++) {
    if (classes.codes[row] === leaders[codes[row]]) votes[codes[row]]++;
  }
  return islands.map((_, at) => {
    const named = classes && votes[at] >= sizes[at] * (2 / 3) && leaders[at] !== classes.missing;
    const name = named ? classes.names[leaders[at]] : undefined;
    // A class that is a bare number would be taken for the island's.
    const clear = name !== undefined && Number.isFinite(Number(name)) ? `${label?.name} ${name}` : name;
    return {
      size: sizes[at],
      name: clear && votes[at] < 0.9 * sizes[at] ? `mostly ${clear}` : clear,
      sample: samples[at],
    };
  });
}

export function rowsOfIsland({ island }: Findings, at: number): Uint32Array {
  const { codes } = island.key;
  return rowsWhere(codes.length, (row) => codes[row] === at);
}

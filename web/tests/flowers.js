// A table of three well-parted kinds, in which every answer is known.

import { writeTable } from "./harness.js";

export const KINDS = ["iris", "rose", "tulip"];
export const FEATURES = ["petal", "sepal", "stem", "leaf", "root"];

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}

/** Kind `k` is large in feature `k`. Roses grow in the north, and the others anywhere. */
export const flowers = Array.from({ length: 150 }, (_, row) => {
  const kind = row % 3;
  const values = FEATURES.map((_, at) =>
    Number((10 + random() + random() + (at === kind ? 12 : 0)).toFixed(3)),
  );
  const site = kind === 1 || random() < 0.3 ? "north" : "south";
  return { name: `plant-${row + 1}`, kind: KINDS[kind], site, age: 20.5 + row, values };
});

export const rowsOf = (test) => flowers.flatMap((flower, row) => (test(flower) ? [row] : []));

/** Writes the table, and returns the arguments that map it. */
export function plant() {
  const rows = flowers.map(({ name, kind, site, age, values }) => [name, kind, site, age, ...values]);
  writeTable("flowers.csv", [["name", "kind", "site", "age", ...FEATURES], ...rows]);
  return ["flowers.csv", "--label", "kind", "--features", FEATURES.join(","), "--scale", "none"];
}

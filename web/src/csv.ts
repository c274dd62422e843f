// Rows of the output table as CSV, spelled as the command spells them.

import type { Dataset } from "./data";
import { single } from "./format";

/** Whether a spreadsheet would run this text. Numbers are not run, nor are bare signs such as `-/-`. */
function isFormula(cell: string): boolean {
  const text = cell.replace(/^[\s\u0085]+/, "");
  if (/^[=＝]./s.test(text)) return true;
  const isNumber = /^[-+@][\d.,]*%*$|^[-+]((\d+\.?\d*|\.\d+)e[-+]?\d+|inf|infinity|nan)$/i;
  return /^[-+@＋－＠]/.test(text) && /[\p{Alphabetic}\p{N}("]/u.test(text) && !isNumber.test(text);
}

function field(cell: string): string {
  const text = isFormula(cell) ? `'${cell}` : cell;
  // Semicolons and tabs are quoted too, since a spreadsheet may split on them instead.
  return /[",;\t\r\n]|^ | $/.test(cell) ? `"${text.replaceAll('"', '""')}"` : text;
}

type Field = [name: string, text: (row: number) => string];

export function csv(data: Dataset, rows: Uint32Array): Blob {
  const fields: Field[] = [["row", (row) => String(row + 1)]];
  for (const { title, dims, coordinates, findings } of data.maps) {
    const named = (name: string) => (data.maps.length > 1 ? `${name} (${title})` : name);
    for (let axis = 0; axis < dims; axis++) {
      fields.push([named(`tsne${axis + 1}`), (row) => single(coordinates[row * dims + axis])]);
    }
    if (!findings) continue;
    const { island, islands, trust } = findings;
    fields.push(
      [named("island"), island.text],
      [named("island_name"), (row) => islands[island.key.codes[row]]?.name ?? ""],
      [named("trust"), trust.text],
    );
  }
  const taken = new Set(fields.map(([name]) => name));
  for (const column of data.columns.filter(({ role }) => role !== "feature")) {
    let { name } = column;
    while (taken.has(name)) name += "_input";
    taken.add(name);
    fields.push([name, column.text]);
  }
  const parts = [`${fields.map(([name]) => field(name)).join(",")}\n`];
  for (let start = 0; start < rows.length; start += 10_000) {
    const line = (row: number) => `${fields.map(([, text]) => field(text(row))).join(",")}\n`;
    parts.push(Array.from(rows.subarray(start, start + 10_000), line).join(""));
  }
  return new Blob(parts, { type: "text/csv" });
}

/** The start of a saved file's name: the title up to its first full stop or separator. */
export const fileStem = ({ title }: Dataset): string => title.match(/[\p{L}\p{N}_-]+/u)?.[0] ?? "map";

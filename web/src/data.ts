// Unpacks what crates/cauchymap-view/src/pack.rs packed.

import { type Classes, type Codes, type Column, type Floats, inks, numberColumn } from "./columns";
import { Features } from "./features";
import { single } from "./format";

export interface Island {
  supported: boolean;
  name: string;
  traits: { name: string; effect: number }[];
  summary: string;
}

/** What was found out about a map. Class `i` of the `island` column is `islands[i]`. */
export interface Findings {
  trust: Column;
  island: Column & { key: Classes };
  islands: Island[];
}

export interface MapData {
  title: string;
  caption: string;
  dims: number;
  coordinates: Float32Array;
  findings: Findings | null;
}

export interface Dataset {
  title: string;
  rows: number;
  /** What the page holds and what it leaves out, in a sentence or two. */
  contents: string;
  /** How to get the feature values, where the page lacks them. */
  advice: string;
  color: string | null;
  label: Column | undefined;
  names: Column | undefined;
  columns: Column[];
  maps: MapData[];
  /** `count` rows for each row, nearest first. A number past the last row stands for none. */
  neighbors: { count: number; rows: Uint32Array } | null;
  features: Features | null;
}

const ARRAYS = { u8: Uint8Array, u16: Uint16Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array };

interface Packed {
  type: keyof typeof ARRAYS;
  start: number;
  length: number;
}

interface PackedColumn {
  name: string;
  role: Column["role"];
  texts: string[];
  codes: Packed;
  classes?: { of: Packed; count: number; colors: number[]; missing: number | null };
  range?: { ends: [number, number]; knee: number | null; values: Packed | null };
}

interface Header extends Pick<Dataset, "title" | "rows" | "contents" | "advice" | "color"> {
  inks: typeof inks;
  label: number | null;
  names: number | null;
  columns: PackedColumn[];
  maps: (Pick<MapData, "title" | "caption" | "dims"> & {
    coordinates: Packed;
    findings: { trust: Packed; codes: Packed; islands: Island[] } | null;
  })[];
  neighbors: { count: number; rows: Packed } | null;
  features: { names: string[]; values: Packed; offsets: Packed | null; indices: Packed | null } | null;
}

type Unpack = <Array extends Codes | Floats>(packed: Packed) => Array;

const NO_VALUE = "no value";

export async function decode(compressed: Uint8Array): Promise<Dataset> {
  const stream = new Blob([compressed as BlobPart]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const arraysStart = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const header: Header = JSON.parse(new TextDecoder().decode(bytes.subarray(4, arraysStart)));
  const unpack = ((packed) => interleave(bytes.subarray(arraysStart + packed.start), packed)) as Unpack;
  Object.assign(inks, header.inks);

  const { title, rows, contents, advice, color, neighbors, features } = header;
  const columns = header.columns.map((packed) => unpackColumn(packed, unpack));
  const pattern =
    features?.offsets && features.indices
      ? { offsets: unpack<Uint32Array>(features.offsets), indices: unpack<Uint32Array>(features.indices) }
      : undefined;
  return {
    ...{ title, rows, contents, advice, color, columns },
    label: columns[header.label ?? -1],
    names: columns[header.names ?? -1],
    maps: header.maps.map((map) => ({
      ...map,
      coordinates: unpack<Float32Array>(map.coordinates),
      findings: map.findings && unpackFindings(map.findings, unpack),
    })),
    neighbors: neighbors && { count: neighbors.count, rows: unpack<Uint32Array>(neighbors.rows) },
    features: features && new Features(features.names, rows, unpack<Floats>(features.values), pattern),
  };
}

/** An array is stored as all its first bytes, then all its second bytes, and so on. */
function interleave(planes: Uint8Array, { type, length }: Packed): Codes | Floats {
  const array = new ARRAYS[type](length);
  const [bytes, width] = [new Uint8Array(array.buffer), array.BYTES_PER_ELEMENT];
  for (let plane = 0; plane < width; plane++) {
    for (let at = 0; at < length; at++) bytes[at * width + plane] = planes[plane * length + at];
  }
  return array;
}

function unpackColumn(
  { name, role, texts, classes, range, ...packed }: PackedColumn,
  unpack: Unpack,
): Column {
  const codes = unpack<Codes>(packed.codes);
  const column: Column = { name, role, text: (row) => texts[codes[row]], spelling: { texts, codes } };
  if (classes) {
    const classOf = unpack<Codes>(classes.of);
    const names = new Array<string>(classes.count);
    texts.forEach((text, code) => {
      names[classOf[code]] = classOf[code] === classes.missing ? NO_VALUE : text.trim();
    });
    const missing = classes.missing ?? -1;
    column.key = {
      kind: "classes",
      names,
      colors: classes.colors,
      codes: codes.map((c) => classOf[c]),
      missing,
    };
  } else if (range) {
    const numbers = range.values ? unpack<Floats>(range.values) : texts.map(Number.parseFloat);
    const values = new Float64Array(codes.length);
    for (let row = 0; row < codes.length; row++) values[row] = numbers[codes[row]];
    column.key = { kind: "range", ends: range.ends, knee: range.knee, values };
  }
  return column;
}

function unpackFindings(packed: NonNullable<Header["maps"][0]["findings"]>, unpack: Unpack): Findings {
  const { islands } = packed;
  const [codes, trust] = [unpack<Codes>(packed.codes), unpack<Float32Array>(packed.trust)];
  const names = [...islands.map((_, at) => String(at + 1)), "none"];
  const key: Classes = { kind: "classes", names, colors: inks.palette, codes, missing: islands.length };
  const text = (row: number) => (codes[row] === key.missing ? "" : names[codes[row]]);
  return {
    islands,
    island: { name: "island", role: "result", text, key },
    trust: { ...numberColumn("trust", trust, [0, 1]), text: (row) => single(trust[row]) },
  };
}

export function embeddedBytes(): Uint8Array {
  const holder = document.getElementById("data");
  const binary = atob(holder?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

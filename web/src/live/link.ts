// The page's side of the server: frames come in, orders go out.

export type Setting = "perplexity" | "exaggeration" | "dof";

export type Command =
  | "pause"
  | "go"
  | "step"
  | "restart"
  | "stop_exact"
  | "back"
  | "examine"
  | "save"
  | { pace: number | null }
  | { set: Partial<Record<Setting, number | number[]>> }
  | { exact: number[] | null }
  | { isolate: number[] };

/** The run as it stands. `frame.rs` and `session.rs` write it. */
export interface Status {
  rows: number;
  algorithm: string;
  notes: string[];
  /** Empty where the input is affinities. */
  perplexity: number[];
  exaggeration: number;
  dof: number;
  steps: number;
  settled: boolean;
  kl: number | null;
  recall: number | null;
  rough_rows: number;
  approximate_rows: number;
  exact_rows: number;
  changes: { step: number; what: string }[];
  kl_curve: [step: number, kl: number][];
  state: {
    frame: number;
    paused: boolean;
    pace: number | null;
    last_step: number;
    waiting_rows: number;
    depth: number;
    scene: number;
    moves: number;
  };
}

export interface Frame {
  coordinates: Float32Array;
  /** For each row: 0 rough, 1 approximate, 2 exact, 3 not on this map. */
  precision: Uint8Array;
  status: Status;
}

/** The server's reason for not obeying. */
export class Refusal extends Error {}

async function request(path: string, query: string, options: RequestInit): Promise<ArrayBuffer> {
  const response = await fetch(path + location.search + query, { ...options, referrerPolicy: "same-origin" });
  if (!response.ok) throw new Refusal(await response.text());
  return response.arrayBuffer();
}

/** Resolves when the order has been obeyed. */
export async function ask(command: Command): Promise<Uint8Array> {
  return new Uint8Array(await request("/command", "", { method: "POST", body: JSON.stringify(command) }));
}

export function parsed<T>(bytes: Uint8Array): T {
  return JSON.parse(new TextDecoder().decode(bytes));
}

/** The newest frame, as soon as there is one after `seen`. */
export async function frameAfter(seen: number, rows: number, dims: number): Promise<Frame> {
  const bytes = await request("/frame", `&after=${seen}`, {});
  return {
    coordinates: new Float32Array(bytes, 0, rows * dims),
    precision: new Uint8Array(bytes, 4 * rows * dims, rows),
    status: parsed(new Uint8Array(bytes, (4 * dims + 1) * rows)),
  };
}

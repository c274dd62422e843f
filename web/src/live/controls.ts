// The panel that steers the run.

import { button, el } from "../dom";
import { whole } from "../format";
import type { Viewer } from "../viewer";
import { Curve } from "./curve";
import { Dial } from "./dial";
import { ask, type Command, parsed, type Setting, type Status } from "./link";

/** The column that says how well each row's neighbours are known. */
export const PRECISION = "neighbour search";

const PACES = [240, 60, 15];

function progress({ settled, steps, kl, state }: Status): string {
  const where = settled
    ? `Settled at step ${steps}`
    : `${state.paused ? "Paused at step" : "Step"} ${steps} of ${state.last_step}`;
  return kl === null ? where : `${where} · KL ${kl.toFixed(3)}`;
}

function precision({ rough_rows, approximate_rows, exact_rows, recall, state }: Status): string {
  const kinds = {
    rough: rough_rows,
    approximate: approximate_rows,
    exact: exact_rows,
    queued: state.waiting_rows,
  };
  const parts = Object.entries(kinds).flatMap(([kind, rows]) => (rows ? [`${whole(rows)} ${kind}`] : []));
  const found =
    recall === null || recall === 1 ? "" : `; the map uses ${(100 * recall).toFixed(1)}% of the true ones`;
  return `Neighbours: ${parts.join(", ")}${found}`;
}

export class Controls {
  private status?: Status;
  private readonly progress = el("p", { className: "progress" }, "Finding rough neighbours…");
  private readonly precision = el("p", { className: "note precision" });
  private readonly notes = el("p", { className: "note" });
  private readonly message = el("p", { className: "message", role: "status" });
  private readonly fields = el("fieldset", { className: "steering", disabled: true });
  private readonly curve = new Curve();
  private readonly pace = el("select", { ariaLabel: "Speed" }, new Option("Full speed", ""));
  private readonly go = button("Pause", () => this.order(this.isMoving() ? "pause" : "go"));
  private readonly exact = button("Make all exact", () => this.makeExact());
  private readonly isolate = button("Map selection alone", () => this.order({ isolate: this.selection() }));
  private readonly back = button("Back", () => this.order("back"));
  private readonly dials = {
    perplexity: this.dial("perplexity", "Perplexity", "About how many neighbours each row attends to"),
    exaggeration: this.dial("exaggeration", "Exaggeration", "Above 1, clusters tighten and paths straighten"),
    dof: this.dial(
      "dof",
      "Tail weight",
      "Degrees of freedom: below 1 the tail is heavier, and clusters split",
    ),
  };

  /** `obeyed` is called when the run has taken an order. */
  constructor(
    private readonly viewer: Viewer,
    private readonly obeyed: () => void,
  ) {
    const row = (...children: Node[]) => el("div", { className: "row" }, ...children);
    for (const pace of PACES) this.addPace(pace);
    this.pace.onchange = () => this.order({ pace: Number(this.pace.value) || null });
    this.go.className = "primary";
    this.dials.exaggeration.setRange(1, 30);
    this.dials.dof.setRange(0.2, 10);
    const [step, restart] = [
      button("Step", () => this.order("step")),
      button("Start over", () => this.order("restart")),
    ];
    this.fields.append(
      row(this.go, step, restart),
      el("div", { className: "dial" }, el("span", {}, "Speed"), this.pace),
      this.curve.element,
      ...Object.values(this.dials).map((dial) => dial.element),
      this.notes,
      this.precision,
      row(
        button("Show where", () => viewer.colorBy(PRECISION)),
        this.exact,
      ),
      row(
        this.isolate,
        this.back,
        button("Save map", () => this.save()),
      ),
    );
    viewer.addPanel("Run").append(this.progress, this.fields, this.message);
    viewer.onSelection(() => this.status && this.show(this.status));
  }

  show(status: Status): void {
    const { state } = status;
    const selected = this.viewer.selection().length;
    this.status = status;
    this.fields.disabled = false;
    this.progress.textContent = progress(status);
    this.precision.textContent = precision(status);
    this.notes.textContent = status.notes.join(" ");
    this.go.textContent = this.isMoving() ? "Pause" : "Go on";
    this.exact.textContent = state.waiting_rows ? "Stop" : `Make ${selected ? "selection" : "all"} exact`;
    this.exact.disabled = status.exact_rows === status.rows && !state.waiting_rows;
    this.isolate.disabled = selected < 2;
    this.back.hidden = state.depth === 0;
    if (state.pace) this.addPace(state.pace);
    if (document.activeElement !== this.pace) this.pace.value = String(state.pace ?? "");
    this.dials.perplexity.setRange(1, Math.max(1, Math.min(300, (status.rows - 1) / 3)));
    this.dials.perplexity.show(status.perplexity);
    this.dials.exaggeration.show([status.exaggeration]);
    this.dials.dof.show(status.algorithm === "tsne" ? [status.dof] : []);
    this.curve.show(status);
  }

  end(): void {
    this.fields.disabled = true;
    this.tell("The command has ended. The map can still be explored, but not steered.", true);
  }

  tell(text: string, isProblem = false): void {
    this.message.textContent = text;
    this.message.classList.toggle("problem", isProblem);
  }

  private isMoving(): boolean {
    return !this.status?.settled && !this.status?.state.paused;
  }

  private selection(): number[] {
    return Array.from(this.viewer.selection());
  }

  private addPace(pace: number): void {
    if ([...this.pace.options].some((option) => option.value === String(pace))) return;
    this.pace.append(new Option(`${pace} steps/s`, String(pace)));
  }

  private dial(setting: Setting, name: string, hint: string): Dial {
    return new Dial(name, hint, async (values) => {
      const several = setting === "perplexity";
      if (!values.every(Number.isFinite) || (values.length > 1 && !several)) {
        return this.tell(`${name} must be a number, such as 2.5.`, true);
      }
      return this.order({ set: { [setting]: several ? values : values[0] } });
    });
  }

  private makeExact(): void {
    const rows = this.selection();
    this.order(this.status?.state.waiting_rows ? "stop_exact" : { exact: rows.length ? rows : null });
  }

  private async save(): Promise<void> {
    const files = await this.order("save");
    if (files) this.tell(`Saved ${parsed<string[]>(files).join(", ")}`);
  }

  /** The answer, or nothing once a refusal has been shown. */
  private async order(command: Command): Promise<Uint8Array | undefined> {
    this.tell("");
    this.fields.ariaBusy = "true";
    try {
      const answer = await ask(command);
      this.obeyed();
      return answer;
    } catch (error) {
      this.tell((error as Error).message, true);
      return undefined;
    } finally {
      this.fields.ariaBusy = "false";
    }
  }
}

// Trust, islands, true neighbours and features, which are fetched whenever the map stands still.

import { decode } from "../data";
import type { Viewer } from "../viewer";
import { ask, Refusal, type Status } from "./link";

/** Milliseconds that the map must have stood still, so that a row of single steps asks for nothing. */
const PATIENCE = 300;

export class Findings {
  /** Which map the findings on show are for; empty if there are none. */
  private shown = "";
  private fetched = false;
  private latest?: Status;
  private timer = 0;

  constructor(
    private readonly viewer: Viewer,
    private readonly complain: (problem: string) => void,
  ) {}

  follow(status: Status): void {
    const { moves, depth, paused, waiting_rows } = status.state;
    const map = `${moves} ${depth}`;
    this.latest = status;
    clearTimeout(this.timer);
    if (map === this.shown) return;
    if (this.shown) this.clear();
    this.shown = "";
    // The map of a selection has no findings of its own, and takes only the neighbours and the features.
    if ((paused || status.settled) && !waiting_rows && !(depth && this.fetched)) {
      this.timer = setTimeout(() => this.fetch(status, map), PATIENCE);
    }
  }

  private clear(): void {
    this.viewer.setFindings(null);
    this.viewer.setCaption("");
  }

  private async fetch(status: Status, map: string): Promise<void> {
    try {
      const dataset = await decode(await ask("examine"));
      if (this.latest !== status) return;
      this.viewer.setFindings(dataset);
      if (status.state.depth) this.clear();
      [this.shown, this.fetched] = [map, true];
    } catch (error) {
      if (!(error instanceof Refusal)) return;
      // An order took precedence.
      if (error.message === "cancelled") this.follow(this.latest ?? status);
      else this.complain(error.message);
    }
  }
}

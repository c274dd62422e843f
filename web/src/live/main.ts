// The viewer, following a run on the server.

import { classColumn } from "../columns";
import { start } from "../start";
import type { Viewer } from "../viewer";
import { Controls, PRECISION } from "./controls";
import { Findings } from "./findings";
import { type Frame, frameAfter } from "./link";

const KINDS = ["rough", "approximate", "exact", "not on this map"];
const COLORS = [0xd55e00, 0xe6b800, 0x0072b2, 0x999999];

/** A browser that needs more milliseconds than this for a frame, or has no graphics card, takes processors from the run. */
const SLOW_DRAWING = 50;
/** It then rests this many times as long as it drew, up to the longest rest. */
const [RESTS, LONGEST_REST] = [8, 2000];

/** Without a graphics card, a map that is racing shows a sample of this many rows. */
const ROWS_IN_SOFTWARE = 5000;

function hasGraphicsCard(): boolean {
  const gl = document.createElement("canvas").getContext("webgl2");
  const about = gl?.getExtension("WEBGL_debug_renderer_info");
  return !(
    about && /swiftshader|llvmpipe|basic render/i.test(gl?.getParameter(about.UNMASKED_RENDERER_WEBGL))
  );
}

/** Resolves once the last change is on the screen, so never while the tab is hidden. */
const drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

const sleep = (milliseconds: number) => new Promise((done) => setTimeout(done, milliseconds));

function draw(viewer: Viewer, { coordinates, precision, status }: Frame, last?: Frame): void {
  const isNew = status.state.scene !== last?.status.state.scene;
  if (last && status.state.depth > last.status.state.depth) viewer.select(new Uint32Array());
  if (isNew || status.steps !== last?.status.steps) viewer.setCoordinates(coordinates);
  if (isNew) viewer.fit();
  if (!last || precision.some((kind, row) => kind !== last.precision[row])) {
    viewer.setColumn(classColumn(PRECISION, KINDS, precision, COLORS));
  }
}

async function follow(viewer: Viewer): Promise<void> {
  let wake = () => {};
  const controls = new Controls(viewer, () => wake());
  const findings = new Findings(viewer, (problem) => controls.tell(problem, true));
  const inSoftware = !hasGraphicsCard();
  let last: Frame | undefined;
  for (let seen = 0; ;) {
    const frame = await frameAfter(seen, viewer.rows, viewer.dims).catch(() => null);
    if (!frame) {
      viewer.drawAtMost(viewer.rows);
      return controls.end();
    }
    const { settled, steps, state } = frame.status;
    const [began, isRacing] = [performance.now(), !settled && !state.paused && !state.pace];
    seen = state.frame;
    controls.show(frame.status);
    // Where drawing is slow, it is better spent on the next frame, in which the map has moved.
    if (isRacing && steps === last?.status.steps && state.scene === last.status.state.scene) continue;
    const ordered = new Promise<void>((done) => {
      wake = done;
    });
    viewer.drawAtMost(isRacing && inSoftware ? ROWS_IN_SOFTWARE : viewer.rows);
    draw(viewer, frame, last);
    findings.follow(frame.status);
    await drawn();
    const took = performance.now() - began;
    if (isRacing && (inSoftware || took > SLOW_DRAWING))
      await Promise.race([ordered, sleep(Math.min(RESTS * took, LONGEST_REST))]);
    last = frame;
  }
}

start(follow);

// The mouse, touch and the keyboard on a panel.

import { NO_ROW } from "../state";
import type { Point } from "./camera";
import type { Panel } from "./panel";

/** A press that strays no farther than this many pixels is a click. */
const SLIP = 4;

const apart = (a: Point, b: Point) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function listenToPointers(panel: Panel): void {
  const { surface, state, camera } = panel;
  const pointers = new Map<number, Point>();
  let press: { start: Point; does: "pan" | "orbit" | "lasso"; dragged: boolean } | undefined;
  const placeOf = (event: MouseEvent): Point => {
    const { left, top } = surface.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };

  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    surface.classList.remove("keyed");
    state.use(panel.map);
    pointers.set(event.pointerId, placeOf(event));
    const primary = event.button === 0 && pointers.size === 1;
    const moves = primary && camera.solid ? "orbit" : "pan";
    const does = primary && (event.shiftKey || state.lassoing) ? "lasso" : moves;
    press = { start: placeOf(event), does, dragged: !primary };
    panel.dropLasso();
  };

  surface.onpointermove = (event) => {
    const [place, last] = [placeOf(event), pointers.get(event.pointerId)];
    if (!press || !last) {
      const onLabel = panel.islandAt(place) !== undefined;
      state.hoverOn(onLabel ? NO_ROW : panel.rowAt(place));
      surface.classList.toggle("pointing", onLabel || state.hover !== NO_ROW);
      return;
    }
    press.dragged ||= apart(place, press.start) > SLIP;
    if (!press.dragged) return;
    pointers.set(event.pointerId, place);
    const [dx, dy] = [place[0] - last[0], place[1] - last[1]];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      // A pinch: the finger that has not moved keeps its place on the map.
      panel.move(() => camera.zoomBy(apart(place, other) / apart(last, other) || 1, other));
    } else if (press.does === "lasso") {
      if (!panel.isLassoing) panel.extendLasso(press.start);
      panel.extendLasso(place);
      state.hoverOn(NO_ROW);
    } else if (press.does === "orbit") panel.move(() => camera.orbit(dx, dy));
    else panel.move(() => camera.pan(dx, dy));
  };

  surface.onpointerup = surface.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId) || pointers.size > 0) return;
    if (event.type === "pointercancel") panel.dropLasso();
    else if (!press?.dragged)
      panel.click(placeOf(event), event, event.pointerType === "touch" ? 20 : undefined);
    else if (panel.isLassoing) panel.closeLasso(event);
    press = undefined;
  };

  surface.onpointerleave = () => state.hoverOn(NO_ROW);
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onwheel = (event) => {
    event.preventDefault();
    // Browsers report a pinch on a touchpad as small turns of the wheel with Ctrl held.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    panel.move(() => camera.zoomBy(Math.exp(-Math.max(-300, Math.min(300, pixels)) / 400), placeOf(event)));
  };
}

const ARROWS: Record<string, Point> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

/** The keys move the map under a sight at its middle, which stands in for the pointer. */
export function listenToKeys(panel: Panel): void {
  const { surface, state, camera } = panel;
  const reach = 30;
  surface.onfocus = () => state.use(panel.map);
  surface.onkeyup = (event) => {
    if (event.key === "Tab") surface.classList.add("keyed");
  };
  surface.onblur = () => state.hoverOn(NO_ROW);
  surface.onkeydown = (event) => {
    const { key } = event;
    if (key !== "Enter" && (event.ctrlKey || event.metaKey || event.altKey)) return;
    if (key in ARROWS) {
      const [dx, dy] = ARROWS[key].map((step) => step * 24);
      panel.move(() => (event.shiftKey && camera.solid ? camera.orbit(-dx, -dy) : camera.pan(dx, dy)));
    } else if (key === "+" || key === "=") panel.move(() => camera.zoomBy(1.4));
    else if (key === "-") panel.move(() => camera.zoomBy(1 / 1.4));
    else if (key === "0") panel.move(() => camera.fit());
    else if (key === " ") panel.extendLasso(camera.middle);
    else if (key === "Enter" && panel.isLassoing) {
      panel.extendLasso(camera.middle);
      panel.closeLasso(event);
    } else if (key === "Enter") state.focusOn(panel.rowAt(camera.middle, reach));
    else if (key === "Escape" && panel.isLassoing) panel.dropLasso();
    else return;
    event.preventDefault();
    event.stopPropagation();
    surface.classList.add("keyed");
    state.hoverOn(panel.isLassoing ? NO_ROW : panel.rowAt(camera.middle, reach));
  };
}

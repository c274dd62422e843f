// The KL divergence against the step, with a mark at each change.

import type { Status } from "./link";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [280, 104, 34, 6, 88];

function shape(name: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return element;
}

export class Curve {
  readonly element = shape("svg", { class: "curve", role: "img", viewBox: `0 0 ${WIDTH} ${HEIGHT}` });

  show({ kl_curve: points, changes, state }: Status): void {
    const values = points.map(([, kl]) => kl);
    const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
    const x = (step: number) => LEFT + ((WIDTH - LEFT - 2) * step) / Math.max(state.last_step, 1);
    const y = (kl: number) => BOTTOM - 3 - ((BOTTOM - 3 - TOP) * (kl - low)) / (high - low || 1);
    const label = (text: string, left: number, top: number, anchor = "end") =>
      shape("text", { x: left, y: top, "text-anchor": anchor }, text);
    const mark = ({ step, what }: Status["changes"][number]) =>
      shape(
        "path",
        { class: "change", d: `M${x(step)} 0V${BOTTOM}` },
        shape("title", {}, `Step ${step}: ${what}`),
      );
    this.element.replaceChildren(
      shape("path", { class: "axes", d: `M${LEFT} 0V${BOTTOM}H${WIDTH}` }),
      ...changes.map(mark),
      shape("polyline", { points: points.map(([step, kl]) => `${x(step)},${y(kl)}`).join(" ") }),
      label(high.toFixed(2), LEFT - 4, TOP + 4),
      label(low.toFixed(2), LEFT - 4, BOTTOM),
      label("KL", LEFT - 4, (TOP + BOTTOM) / 2 + 3),
      label("step 0", LEFT, HEIGHT - 3, "start"),
      label(String(state.last_step), WIDTH, HEIGHT - 3),
    );
    this.element.setAttribute(
      "aria-label",
      `The KL divergence, between ${low.toFixed(2)} and ${high.toFixed(2)}`,
    );
  }
}

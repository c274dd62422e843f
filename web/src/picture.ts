// The view as a PNG, with its title and legend.

import { classSizes, inks, ticks } from "./columns";
import { el } from "./dom";
import { rounded, shortened } from "./format";
import { font, Marks } from "./plot/marks";
import type { Stage } from "./plot/stage";
import { classColor, css, legible, themeColor } from "./shading";
import type { State } from "./state";

const [RATIO, HEADING, LEGEND, LINE] = [2, 40, 210, 19];

export function picture(state: State, stage: Stage): Promise<Blob> {
  const { canvas: points, batches } = stage.capture(RATIO);
  const [width, height] = [points.width / RATIO, points.height / RATIO];
  const canvas = el("canvas", {
    width: points.width + (state.column()?.key ? LEGEND * RATIO : 0),
    height: points.height + HEADING * RATIO,
  });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.fillStyle = themeColor("paper");
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(points, 0, HEADING * RATIO);
  pen.scale(RATIO, RATIO);
  Object.assign(pen, { font: font(15, 600), fillStyle: themeColor("ink"), textBaseline: "middle" });
  pen.fillText(state.data.title, 14, HEADING / 2 + 2, width - 28);
  pen.translate(0, HEADING);

  batches.forEach(({ camera, left, top }, at) => {
    const map = state.data.maps[at];
    pen.save();
    pen.translate(left, top);
    if (batches.length > 1) {
      pen.font = font(13, 600);
      pen.fillText(map.title, 14, -26, camera.width - 28);
      Object.assign(pen, { font: font(11.5), fillStyle: themeColor("faint") });
      pen.fillText(map.caption, 14, -9, camera.width - 28);
    }
    pen.beginPath();
    pen.rect(0, 0, camera.width, camera.height);
    pen.clip();
    new Marks(pen, state, map, camera).draw();
    pen.restore();
  });
  pen.translate(width + 8, LINE);
  legend(pen, state, Math.floor(height / LINE) - 3);
  return new Promise((resolve) => canvas.toBlob((blob) => resolve(blob as Blob)));
}

function legend(pen: CanvasRenderingContext2D, state: State, lines: number): void {
  const column = state.column();
  const key = column?.key;
  if (!key) return;
  const write = (text: string, x: number, y: number, weight = 400) => {
    Object.assign(pen, { font: font(12.5, weight), fillStyle: themeColor("ink") });
    pen.fillText(shortened(text, 28), x, y, LEGEND - x - 16);
  };
  write(column.name, 0, 0, 600);
  if (key.kind === "range") {
    const [length, step] = [160, 160 / inks.ramp.length];
    inks.ramp.forEach((color, at) => {
      pen.fillStyle = css(legible(color, state.dark));
      pen.fillRect(0, LINE, 14, length - at * step);
    });
    for (const [at, tick] of ticks(key).entries()) write(rounded(tick), 22, LINE + length * (1 - at / 2));
    return;
  }
  const [{ hidden }, sizes] = [state.filter(), classSizes(key, state.placed)];
  const shown = [...key.names.keys()].filter((code) => sizes[code] > 0 && !hidden.has(code));
  shown.slice(0, lines).forEach((code, at) => {
    pen.beginPath();
    pen.arc(6, (at + 1) * LINE, 5, 0, 2 * Math.PI);
    pen.fillStyle = css(legible(classColor(key, code), state.dark));
    pen.fill();
    write(key.names[code], 18, (at + 1) * LINE);
  });
  if (shown.length > lines) write(`and ${shown.length - lines} more`, 18, (lines + 1) * LINE);
}

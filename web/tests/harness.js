// Runs the command, and opens its pages in the Chromium on PATH (or at $CHROMIUM).

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./browser.js";

export const command =
  process.env.CAUCHYMAP ?? fileURLToPath(new URL("../../target/release/cauchymap", import.meta.url));

/** An empty folder for this file's tests. */
export const folder = mkdtempSync(join(tmpdir(), "cauchymap-"));

let browser;
const visits = [];

afterEach(async () => {
  const ended = visits.splice(0);
  await Promise.all(ended.map(({ page }) => page.context().close()));
  const faults = ended.flatMap(({ faults }) => faults);
  assert.deepEqual(faults, []);
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Opens a page and waits for its map. An exception or a breach of its policy fails the test. */
export async function visit(url, options = {}) {
  browser ??= await launch();
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 }, ...options });
  const faults = [];
  visits.push({ page, faults });
  page.requested = [];
  page.on("request", (request) => page.requested.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "console",
    (line) => /Content Security|Trusted|GL_INVALID/.test(line.text()) && faults.push(line.text()),
  );
  await page.goto(url);
  await drawn(page);
  return page;
}

export const drawn = (page) => page.waitForSelector('.stage[aria-busy="false"]');

/** Runs the command in the folder, and returns its account. */
export function run(...args) {
  const { status, stderr, error } = spawnSync(command, args, { cwd: folder, encoding: "utf8" });
  assert.equal(status, 0, error ?? stderr);
  return stderr;
}

export const address = (name) => pathToFileURL(join(folder, name)).href;

export const read = (name) => readFileSync(join(folder, name), "utf8");

export function writeTable(name, rows) {
  const quoted = (cell) => (typeof cell === "string" ? `"${cell.replaceAll('"', '""')}"` : cell);
  writeFileSync(join(folder, name), rows.map((row) => `${row.map(quoted).join(",")}\n`).join(""));
}

export const placeOf = (page, row) => page.evaluate((row) => cauchymap.placeOf(row), row);

export const placesOf = (page, panel = 0) =>
  page.evaluate(
    (panel) => Array.from({ length: cauchymap.rows }, (_, r) => cauchymap.placeOf(r, panel)),
    panel,
  );

export const selection = (page) => page.evaluate(() => [...cauchymap.selection()]);

export async function drag(page, corners, ...keys) {
  for (const key of keys) await page.keyboard.down(key);
  await page.mouse.move(...corners[0]);
  await page.mouse.down();
  for (const corner of corners.slice(1)) await page.mouse.move(...corner);
  await page.mouse.up();
  for (const key of keys) await page.keyboard.up(key);
}

export const lasso = (page, corners, ...keys) => drag(page, corners, "Shift", ...keys);

/** The corners of a box just around some places. */
export function around(places, gap = 3) {
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]));
  const [left, right] = [Math.min(...xs) - gap, Math.max(...xs) + gap];
  const [top, bottom] = [Math.min(...ys) - gap, Math.max(...ys) + gap];
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/** Presses a button, and returns the bytes of the file that it saves. */
export async function saved(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).click(),
  ]);
  return readFileSync(await download.path());
}

/** The colours at some places of a PNG. */
export function colorsIn(page, png, places) {
  const look = async ([base64, places]) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
    pen.drawImage(image, 0, 0);
    return places.map(([x, y]) => [...pen.getImageData(Math.floor(x), Math.floor(y), 1, 1).data.slice(0, 3)]);
  };
  return page.evaluate(look, [png.toString("base64"), places]);
}

/** The colours that the screen shows at some places. */
export async function colorsAt(page, places) {
  await drawn(page);
  return colorsIn(page, await page.screenshot(), places);
}

/** Keeps a screenshot in the folder that $SCREENSHOTS names, if it names one. */
export async function screenshot(page, name) {
  if (!process.env.SCREENSHOTS) return;
  mkdirSync(process.env.SCREENSHOTS, { recursive: true });
  await drawn(page);
  await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

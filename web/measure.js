// Times a page in headless Chromium: `node measure.js map.html`. Prints the figures of docs/viewer.md.

import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launch } from "./tests/browser.js";

const path = process.argv[2];
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 860 } });
const drawn = () => page.waitForSelector('.stage[aria-busy="false"]');
const since = () => page.evaluate(() => (performance.now() / 1000).toFixed(2));
await page.goto(pathToFileURL(path).href);
await page.waitForFunction(() => window.cauchymap);
const answers = await since();
await drawn();
console.log(
  `size ${(statSync(path).size / 1e6).toFixed(1)} MB; answers at ${answers} s, whole at ${await since()} s`,
);

const tools = await page.context().newCDPSession(page);
await tools.send("Performance.enable");
/** Milliseconds of script, from an action until its last frame is drawn. */
async function scriptTime(action) {
  const clock = async () =>
    (await tools.send("Performance.getMetrics")).metrics.find((m) => m.name === "ScriptDuration");
  const before = await clock();
  await action();
  await drawn();
  return 1000 * ((await clock()).value - before.value);
}

function report(name, times) {
  const sorted = times.toSorted((a, b) => a - b).map((time) => time.toFixed(1));
  console.log(
    `${name}: median ${sorted[times.length >> 1]} ms, worst ${sorted.at(-1)} ms of ${times.length}`,
  );
}

const hovers = [];
for (let row = 0; row < 21; row++) {
  const place = await page.evaluate((row) => cauchymap.placeOf(row), row);
  hovers.push(await scriptTime(() => page.mouse.move(...place)));
}
report("hover", hovers);

const lassos = [];
const { x, y, width, height } = await page.locator(".surface").first().boundingBox();
await page.keyboard.down("Shift");
for (const share of [0.48, 0.3, 0.1]) {
  const corner = (turn) => [
    x + width / 2 + share * height * Math.cos(turn),
    y + height * (0.5 + share * Math.sin(turn)),
  ];
  await page.mouse.move(...corner(0));
  await page.mouse.down();
  for (let step = 1; step < 24; step++) await page.mouse.move(...corner((2 * Math.PI * step) / 24));
  lassos.push(await scriptTime(() => page.mouse.up()));
  console.log(`selected ${await page.evaluate(() => cauchymap.selection().length)} rows`);
}
report("lasso", lassos);
await browser.close();

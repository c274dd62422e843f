// Measures `cauchymap explore` on a file: node measure-live.js FILE [RUNS]

import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { launch } from "./tests/browser.js";

const [file, runs = 5] = process.argv.slice(2);
const command =
  process.env.CAUCHYMAP ?? fileURLToPath(new URL("../target/release/cauchymap", import.meta.url));
const figures = {};

function record(name, began) {
  figures[name] = [...(figures[name] ?? []), (performance.now() - began) / 1000];
}

/** Starts a paused run, hands it to `work`, and ends it. */
async function withRun(work) {
  const child = spawn(command, ["explore", file, "--paused"]);
  const lines = on(createInterface(child.stderr), "line");
  const told = async (topic) => {
    while (!(await lines.next()).value[0].startsWith(topic));
    return performance.now();
  };
  try {
    const read = await told("rows");
    const url = String((await once(child.stdout, "data"))[0]).trim();
    const frame = async (after) => {
      const bytes = Buffer.from(
        await (await fetch(`${url.replace("/?", "/frame?")}&after=${after}`)).arrayBuffer(),
      );
      return JSON.parse(bytes.subarray(bytes.lastIndexOf('{"algorithm"')));
    };
    const order = (command) =>
      fetch(url.replace("/?", "/command?"), { method: "POST", body: JSON.stringify(command) });
    /** Times the steps from the first positions until the map has settled. */
    const run = async (name) => {
      const began = performance.now();
      await Promise.all([order("go"), told("map")]);
      record(name, began);
    };
    await frame(0);
    record("first frame, from the data being read", read);
    await work({ url, frame, order, run });
  } finally {
    child.kill();
  }
}

async function readEveryFrame({ frame, order, run }) {
  const until = async (holds) => {
    let status = await frame(0);
    while (!holds(status)) status = await frame(status.state.frame);
    return status;
  };
  await Promise.all([run("run, every frame read"), until((status) => status.settled)]);
  for (const perplexity of [10, 100]) {
    const [{ steps }, began] = [await until((status) => status.settled), performance.now()];
    await order({ set: { perplexity: [perplexity] } });
    await until((status) => status.steps > steps);
    record(`perplexity ${perplexity}, first frame that has moved`, began);
    await until((status) => status.rough_rows === 0);
    record(`perplexity ${perplexity}, no row rough`, began);
  }
}

async function watchInChromium({ url, run }) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
  const still = async () => {
    await page.locator("aside", { hasText: "Islands" }).waitFor();
    await page.waitForSelector('.stage[aria-busy="false"]');
    await page.waitForTimeout(500);
  };
  await page.goto(url);
  await still();
  await run("run, watched in Chromium");
  await page.locator(".progress", { hasText: "Settled" }).waitFor();
  await still();
  await page.getByRole("textbox", { name: "Perplexity" }).fill("50");
  const [before, began] = [await page.evaluate(() => String(cauchymap.placeOf(0))), performance.now()];
  await page.keyboard.press("Enter");
  await page.waitForFunction((before) => String(cauchymap.placeOf(0)) !== before, before);
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  record("perplexity 50, drawn in Chromium", began);
  await page.close();
}

const browser = await launch();
for (let turn = 0; turn < runs; turn++) {
  for (const work of [({ run }) => run("run, no tab"), readEveryFrame, watchInChromium]) await withRun(work);
}
await browser.close();
for (const [name, seconds] of Object.entries(figures)) {
  const sorted = seconds.toSorted((a, b) => a - b).map((value) => value.toFixed(2));
  console.log(`${name}: ${sorted[sorted.length >> 1]} s (${sorted[0]} to ${sorted.at(-1)})`);
}

// Steers a live run through its page.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import {
  around,
  command,
  drawn,
  folder,
  lasso,
  placesOf,
  read,
  screenshot,
  selection,
  visit,
  writeTable,
} from "./harness.js";

const HOSTILE = "</script><img src=x onerror=alert(1)>";

/** Row `i` is in cloud `i % kinds.length`, which stands out in the column of that number. */
function writeClouds(name, rows, columns, kinds) {
  let state = 1;
  const noise = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const line = (_, row) => {
    const cloud = row % kinds.length;
    const value = (_, column) => Number((noise() + (column === cloud ? 3 : 0)).toFixed(3));
    return [kinds[cloud], ...Array.from({ length: columns }, value)];
  };
  const names = Array.from({ length: columns }, (_, column) => `x${column}`);
  writeTable(name, [["kind", ...names], ...Array.from({ length: rows }, line)]);
}

writeClouds("small.csv", 300, 4, ["oak", "elm", HOSTILE]);

/** Starts the command, which ends with the test, and opens the address that it prints. */
async function explore(t, args, options) {
  const child = spawn(command, ["explore", "--quiet", ...args], {
    cwd: folder,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  const url = String((await once(child.stdout, "data"))[0]).trim();
  const page = await visit(url, options);
  await says(page, ".progress", /KL/);
  return { page, url, child };
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const says = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const stepOf = async (page) => Number((await page.textContent(".progress")).match(/step (\d+)/i)[1]);

async function type(page, name, text) {
  await page.getByRole("textbox", { name }).fill(text);
  await page.keyboard.press("Enter");
}

/** Makes a change to a settled map, and waits until it has settled again. */
async function settledAfter(page, change) {
  const before = await page.textContent(".progress");
  await change();
  await page.locator(".progress", { hasText: "Settled", hasNotText: before }).waitFor();
  await drawn(page);
}

async function lassoCloud(page, cloud, clouds) {
  await drawn(page);
  await lasso(page, around((await placesOf(page)).filter((_, row) => row % clouds === cloud)));
}

test("a run is stepped, paused, taken on and started over", async (t) => {
  const { page, url } = await explore(t, ["small.csv", "--paused"]);
  const first = await placesOf(page);
  for (const step of [1, 2]) {
    await press(page, "Step");
    await says(page, ".progress", `Paused at step ${step} `);
  }
  assert.notDeepEqual(await placesOf(page), first);

  await page.getByLabel("Speed").selectOption("15");
  await press(page, "Go on");
  await says(page, ".progress", /^Step/);
  await press(page, "Pause");
  await says(page, ".progress", "Paused");
  const paused = await stepOf(page);
  await page.waitForTimeout(250);
  assert.equal(await stepOf(page), paused);

  await page.getByLabel("Speed").selectOption("");
  await settledAfter(page, () => press(page, "Go on"));
  const curve = (await page.getAttribute(".curve polyline", "points")).split(" ");
  const heights = curve.map((point) => -point.split(",")[1]);
  assert.ok(curve.length > 5 && heights.at(-1) < heights[0] - 50);

  // What the shared page knows arrives once the map stands still.
  await says(page, "aside", "Islands");
  await lassoCloud(page, 2, 3);
  await says(page, "aside", "100 rows");
  await says(page, "aside", "x2");
  await says(page, "aside", HOSTILE);
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(await page.locator("aside").evaluate((aside) => aside.scrollWidth <= aside.clientWidth));
  await screenshot(page, "explore-settled");

  await page.getByLabel("Speed").selectOption("15");
  await press(page, "Start over");
  await says(page, ".progress", /^Step \d\d? /);
  assert.ok(
    page.requested.every((asked) => asked.startsWith("data:") || asked.startsWith(new URL(url).origin)),
  );
});

test("settings change the map without starting over, and are saved with it", async (t) => {
  const { page } = await explore(t, ["small.csv", "-o", "steered.csv"], { colorScheme: "dark" });
  await says(page, ".progress", "Settled");
  const kl = async () => Number((await page.textContent(".progress")).match(/KL (.*)/)[1]);
  const [steps, before] = [await stepOf(page), await kl()];
  await settledAfter(page, () => type(page, "Perplexity", "90"));
  assert.ok((await stepOf(page)) > steps && (await kl()) < before / 2);
  await settledAfter(page, () => type(page, "Exaggeration", "2"));
  await settledAfter(page, () => page.getByRole("slider", { name: "Tail weight" }).press("Home"));
  assert.equal(await page.locator(".curve .change").count(), 3);
  await screenshot(page, "explore-steered");

  for (const [text, words] of [
    ["300", "below 300"],
    ["many", "must be a number"],
  ]) {
    await type(page, "Perplexity", text);
    await says(page, ".problem", words);
    assert.equal(await page.getByRole("textbox", { name: "Perplexity" }).inputValue(), "90");
  }

  await press(page, "Save map");
  await says(page, ".message", "Saved steered.csv, steered.settings.json");
  const { perplexity, exaggeration, dof, changes } = JSON.parse(read("steered.settings.json"));
  assert.deepEqual([perplexity, exaggeration, dof], [[90], 2, 0.2]);
  assert.deepEqual(changes[0], { step: steps, what: "perplexity 90" });
  // The saved map is the one on the screen, but for the zoom.
  const saved = read("steered.csv").trim().split("\n").slice(1).map(Number.parseFloat);
  const shown = (await placesOf(page)).map(([x]) => x);
  const scaled = (values) =>
    values.map((x) => (x - Math.min(...values)) / (Math.max(...values) - Math.min(...values)));
  const expected = scaled(shown);
  assert.ok(scaled(saved).every((x, row) => Math.abs(x - expected[row]) < 1e-3));
});

test("a selection is mapped by itself, and the whole map comes back", async (t) => {
  const { page } = await explore(t, ["small.csv"], { viewport: { width: 420, height: 800 } });
  await says(page, ".progress", "Settled");
  await lassoCloud(page, 1, 3);
  const whole = await placesOf(page);
  await settledAfter(page, () => press(page, "Map selection alone"));
  const shown = (await placesOf(page)).flatMap(([x], row) => (Number.isFinite(x) ? [row % 3] : []));
  assert.deepEqual(shown, Array(100).fill(1));
  await screenshot(page, "explore-selection");
  await settledAfter(page, () => press(page, "Back"));
  const apart = (places) => places.map(([x]) => Math.round(x - places[0][0]));
  assert.deepEqual(apart(await placesOf(page)), apart(whole));
});

test("rough neighbours are shown, made exact for a selection, and refined", async (t) => {
  writeClouds("large.csv", 10_800, 32, [..."abcdefghijkl"]);
  const { page } = await explore(t, ["large.csv", "--paused", "--max-iter", "160"]);
  await says(page, ".precision", "10,800 rough");
  await press(page, "Show where");
  await lassoCloud(page, 0, 12);
  const chosen = (await selection(page)).length;
  const count = (rows) => rows.toLocaleString("en");
  assert.ok(chosen >= 900 && chosen < 10_800);
  await press(page, "Make selection exact");
  await says(page, ".precision", `${count(10_800 - chosen)} rough, ${count(chosen)} exact;`);
  await page.evaluate(() => cauchymap.select(new Uint32Array()));
  await screenshot(page, "explore-rough");
  await settledAfter(page, () => press(page, "Go on"));
  await says(page, ".precision", `${count(10_800 - chosen)} approximate, ${count(chosen)} exact;`);
  await settledAfter(page, () => press(page, "Make all exact"));
  await says(page, ".precision", /: 10,800 exact$/);
});

test("another origin cannot steer even with the token, and the page outlives the command", async (t) => {
  const { page, url, child } = await explore(t, ["small.csv", "--paused"]);
  const elsewhere = createServer((_, response) => response.end("elsewhere")).listen(0, "127.0.0.1");
  t.after(() => elsewhere.close().closeAllConnections());
  await once(elsewhere, "listening");
  const other = await page.context().browser().newPage();
  await other.goto(`http://127.0.0.1:${elsewhere.address().port}/`);
  const order = url.replace("/?", "/command?");
  const [answer] = await Promise.all([
    other.waitForResponse(order),
    other.evaluate((order) => void fetch(order, { method: "POST", mode: "no-cors", body: '"go"' }), order),
  ]);
  assert.equal(answer.status(), 403);
  assert.equal((await other.goto(new URL(url).origin)).status(), 403);
  await other.close();
  await press(page, "Step");
  await says(page, ".progress", "Paused at step 1 ");

  child.kill("SIGINT");
  await says(page, ".problem", "The command has ended");
  assert.ok(await page.getByRole("button", { name: "Step" }).isDisabled());
});

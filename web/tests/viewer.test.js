import assert from "node:assert/strict";
import { test } from "node:test";
import { FEATURES, flowers, plant, rowsOf } from "./flowers.js";
import * as harness from "./harness.js";

const { address, around, colorsAt, colorsIn, drag, drawn, lasso, placeOf, placesOf } = harness;
const { read, run, saved, screenshot, selection, visit } = harness;

const table = plant();
run("embed", ...table, "-o", "map.html");
run("embed", ...table, "--island-columns", "-o", "map.csv");
run("embed", ...table, "--page-features", "-o", "full.html");

const [irises, roses, tulips] = ["iris", "rose", "tulip"].map((name) => rowsOf(({ kind }) => kind === name));
const WHITE = [255, 255, 255];
const contrast = (a, b) => Math.max(...a.map((part, at) => Math.abs(part - b[at])));
const apart = (a, b) => Math.hypot(...a.map((part, at) => part - b[at]));
const mean = (values) => values.reduce((a, b) => a + b) / values.length;
const linesOf = (page, name) =>
  page.getByRole("group", { name, exact: true }).locator(".entry").allInnerTexts();

async function lassoRows(page, rows, panel = 0, ...keys) {
  const places = await placesOf(page, panel);
  await lasso(page, around(rows.map((row) => places[row])), ...keys);
}

/** The row that is farthest from any other on the screen, so that a pointer on it is on it alone. */
async function loneRow(page, among = [...flowers.keys()]) {
  const places = await placesOf(page);
  const room = (row) => Math.min(...places.toSpliced(row, 1).map((other) => apart(other, places[row])));
  const row = among.reduce((best, row) => (room(row) > room(best) ? row : best));
  return [row, places[row]];
}

test("hovering shows a row, and a click its true neighbours", async () => {
  const page = await visit(address("full.html"));
  const [row, place] = await loneRow(page);
  const { name, kind, site, values } = flowers[row];
  await page.mouse.move(...place);
  const words = (await page.getByRole("tooltip").innerText()).split("\n");
  assert.deepEqual(words.slice(0, 5), [name, "kind", kind, "site", site]);
  assert.ok(Math.abs(words[words.indexOf("petal") + 1] - values[0]) < 0.006);
  await screenshot(page, "hover");

  await page.mouse.click(...place);
  const nearest = flowers.toSorted((a, b) => apart(a.values, values) - apart(b.values, values)).slice(1, 11);
  const expected = nearest.map(({ name, kind }) => `${name}\n${kind}`);
  assert.deepEqual(await linesOf(page, "Neighbours"), expected);
  await page.mouse.move(2, 2);
  assert.ok(await page.getByRole("tooltip").isHidden());
  await screenshot(page, "neighbours");
});

test("a lasso ranks features and annotations, and saves the command's own rows", async () => {
  const page = await visit(address("full.html"));
  await lassoRows(page, roses);
  assert.deepEqual(await selection(page), roses);
  await screenshot(page, "lasso");

  const groups = [true, false].map((is) => flowers.filter((f) => (f.kind === "rose") === is));
  const effects = FEATURES.map((name, at) => {
    const sides = groups.map((group) => group.map(({ values }) => values[at]));
    const variances = sides.map((side) => mean(side.map((value) => (value - mean(side)) ** 2)));
    return [name, (mean(sides[0]) - mean(sides[1])) / Math.sqrt(mean(variances))];
  }).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const shown = (await linesOf(page, "Features")).map((line) => line.replace("−", "-").split("\n"));
  for (const [at, [name, effect]] of effects.entries()) {
    assert.ok(
      shown[at][0] === name && Math.abs(shown[at][2] - Math.min(effect, 20)) <= 0.051,
      `${shown[at]}: ${effect}`,
    );
  }

  const north = groups[1].filter(({ site }) => site === "north").length;
  assert.deepEqual(await linesOf(page, "Annotations"), [
    "kind: rose\n100% / 0%\nonly",
    `site: north\n100% / ${north}%\n×${(100 / north).toFixed(1)}`,
  ]);
  const lines = read("map.csv").split("\n");
  const expected = [`row,${lines[0]}`, ...roses.map((row) => `${row + 1},${lines[row + 1]}`), ""];
  assert.deepEqual(String(await saved(page, "Save CSV")).split("\n"), expected);

  await lassoRows(page, irises, 0, "Control");
  assert.equal((await selection(page)).length, irises.length + roses.length);
  await lassoRows(page, roses, 0, "Alt");
  assert.deepEqual(await selection(page), irises);
});

test("without features, a lasso gives its island's summary and says how to get more", async () => {
  const page = await visit(address("map.html"));
  const islands = await page.getByRole("region", { name: "Islands" }).getByRole("button").allInnerTexts();
  const supported = islands.map((text) => text.match(/: (\w+)\nset apart\n/)?.[1]);
  assert.deepEqual(supported.sort(), ["iris", "rose", "tulip"]);
  await lassoRows(page, roses);
  const text = await page.getByRole("region", { name: "Selection" }).innerText();
  assert.match(text, /100% of their neighbours.*island's features\neffect size\nsepal\n\+.*--page-features/s);
  await screenshot(page, "lasso-without-features");

  await page.getByRole("button", { name: /^Island \d: tulip/ }).click();
  assert.deepEqual(await selection(page), tulips);
});

test("a concave lasso takes the rows inside it, in 3-D after an orbit too", async () => {
  run("embed", ...table, "--dims", "3", "-o", "solid.html");
  const page = await visit(address("solid.html"), { colorScheme: "dark" });
  const before = await placesOf(page);
  await drag(page, [
    [100, 100],
    [190, 140],
  ]);
  await drawn(page);
  const places = await placesOf(page);
  const moves = places.map(([x], row) => x - before[row][0]);
  assert.ok(Math.max(...moves) - Math.min(...moves) > 20, "a turn moves the points unequally");

  // The map less one corner, with the notch at the middle of an island.
  const [[left, top], , [right, bottom]] = around(places);
  const [x, y] = [0, 1].map((axis) => Math.round(mean(roses.map((row) => places[row][axis]))));
  await lasso(page, [
    [left, top],
    [x, top],
    [x, y],
    [right, y],
    [right, bottom],
    [left, bottom],
  ]);
  const inside = [...places.keys()].filter((row) => places[row][0] < x || places[row][1] > y);
  assert.deepEqual(await selection(page), inside);
  assert.ok(inside.length > 0 && inside.length < flowers.length);
  await screenshot(page, "solid-dark");
  const [paper] = await colorsAt(page, [[50, 400]]);
  assert.ok(contrast(paper, WHITE) > 200);
});

test("dragging pans, and the wheel zooms about the pointer", async () => {
  const page = await visit(address("map.html"));
  const near = (a, b) => assert.ok(apart(a, b) < 0.5, `${a} is not ${b}`);
  const [x, y] = await placeOf(page, 0);
  await drag(page, [
    [400, 400],
    [430, 380],
  ]);
  near(await placeOf(page, 0), [x + 30, y - 20]);
  await page.mouse.wheel(0, -400 * Math.LN2);
  await page.waitForFunction((x) => Math.abs(cauchymap.placeOf(0)[0] - x) > 0.01, x + 30);
  near(await placeOf(page, 0), [430 + 2 * (x - 400), 380 + 2 * (y - 400)]);
  await page.getByRole("button", { name: "Show the whole map" }).click();
  near(await placeOf(page, 0), [x, y]);
});

test("the search finds classes, rows and features", async () => {
  const page = await visit(address("full.html"));
  const search = async (text) => {
    await page.getByRole("combobox", { name: "Search" }).fill(text);
    await page.keyboard.press("Enter");
  };
  await search("RÓSE");
  assert.deepEqual(await selection(page), roses);
  await search("ant-14");
  assert.deepEqual(
    await selection(page),
    rowsOf(({ name }) => name.startsWith("plant-14")),
  );
  await page.keyboard.press("ArrowDown");
  await screenshot(page, "search");
  await search("plant-14");
  assert.equal(await page.getByRole("region", { name: "Row" }).locator("h2").innerText(), "plant-14");
  await search("stem");
  assert.equal(await page.getByLabel("Colour by").locator(":checked").textContent(), "stem");
  await search("nettle");
  assert.equal(await page.getByRole("listbox").innerText(), "Nothing matches.");
});

test("the legend's filters hide points, and add up across columns", async () => {
  const page = await visit(address("full.html"));
  const [, place] = await loneRow(page, roses);
  assert.ok(contrast((await colorsAt(page, [place]))[0], WHITE) > 100);
  await page.getByRole("checkbox", { name: "rose" }).click();
  assert.deepEqual(await colorsAt(page, [place]), [WHITE]);
  await page.mouse.move(...place);
  assert.ok(await page.getByRole("tooltip").isHidden());

  await page.getByLabel("Colour by").selectOption({ label: "site" });
  await page.getByRole("button", { name: "Show only south" }).click();
  await page.getByLabel("Colour by").selectOption({ label: "age" });
  await page.getByLabel("Lowest value shown").fill("100.5");
  await page.keyboard.press("Enter");
  await page.getByText("age ≥ 100.5").waitFor();
  await screenshot(page, "filter");
  await lassoRows(page, [...flowers.keys()]);
  const passing = rowsOf(({ kind, site, age }) => kind !== "rose" && site === "south" && age >= 100.5);
  assert.deepEqual(await selection(page), passing);
});

test("a feature colours the map, and the saved picture shows the same", async () => {
  const page = await visit(address("full.html"));
  await page.getByLabel("Colour by").selectOption({ label: "sepal" });
  const places = [(await loneRow(page, roses))[1], (await loneRow(page, irises))[1]];
  const [high, low] = await colorsAt(page, places);
  assert.ok(high[1] > 180 && high[2] < 110 && low[1] < 90 && low[2] > 70, `${high} is yellow, ${low} purple`);

  const png = await saved(page, "Save PNG");
  const stage = await page.locator(".stage").boundingBox();
  const inPicture = places.map(([x, y]) => [2 * (x - stage.x), 2 * (y - stage.y + 40)]);
  const pictured = await colorsIn(page, png, inPicture);
  assert.ok(contrast(pictured[0], high) < 40 && contrast(pictured[1], low) < 40, String(pictured));
});

test("the keyboard alone picks a row and draws a lasso, in a narrow window", async () => {
  const page = await visit(address("map.html"), { viewport: { width: 380, height: 720 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  const surface = page.getByRole("application");
  for (let presses = 0; !(await surface.evaluate((element) => element.matches(":focus"))); presses++) {
    assert.ok(presses < 15);
    await page.keyboard.press("Tab");
  }
  const box = await surface.boundingBox();
  const sight = [box.x + box.width / 2, box.y + box.height / 2];
  const [start, steps] = [await placesOf(page), [0, 0]];
  const goTo = async (place) => {
    for (const [axis, keys] of [
      ["Left", "Right"],
      ["Up", "Down"],
    ].entries()) {
      const wanted = Math.round((place[axis] - sight[axis]) / 24);
      for (; steps[axis] !== wanted; steps[axis] += Math.sign(wanted - steps[axis])) {
        await page.keyboard.press(`Arrow${keys[Number(wanted > steps[axis])]}`);
      }
    }
  };
  await goTo(start[roses[0]]);
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("region", { name: "Row" }).innerText(), /kind\nrose/);
  await page.keyboard.press("Escape");
  for (const corner of around(
    roses.map((row) => start[row]),
    13,
  )) {
    await goTo(corner);
    await page.keyboard.press("Space");
  }
  await page.keyboard.press("Enter");
  assert.deepEqual(await selection(page), roses);
  await page.keyboard.press("0");
  await screenshot(page, "narrow");
});

test("a sweep's panels share the selection", async () => {
  run("sweep", ...table, "--perplexity", "15,30", "-o", "sweep.html");
  const page = await visit(address("sweep.html"));
  assert.equal(await page.getByRole("application").count(), 3);
  await page.getByRole("button", { name: "Labels" }).click();
  const places = await placesOf(page, 2);
  const before = await colorsAt(page, places);
  await lassoRows(page, roses, 1);
  assert.deepEqual(await selection(page), roses);
  const after = await colorsAt(page, places);
  const undimmed = [...places.keys()].filter((row) => contrast(before[row], after[row]) < 30);
  assert.deepEqual(undimmed, roses);
  await page.getByRole("button", { name: "Labels" }).click();
  await screenshot(page, "sweep");
});

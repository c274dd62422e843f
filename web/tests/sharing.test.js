// What a page holds, that people's text stays text, and awkward tables.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { FEATURES, flowers, plant } from "./flowers.js";
import * as harness from "./harness.js";

const { address, around, lasso, placeOf, placesOf, read, run, saved, screenshot, selection, visit } = harness;

function headerOf(name) {
  const bytes = inflateSync(Buffer.from(read(name).match(/<script id="data"[^>]*>([^<]*)</)[1], "base64"));
  return JSON.parse(bytes.subarray(4, 4 + bytes.readUInt32LE(0)));
}

test("feature values go in only when asked, and the command and the page say the same", async () => {
  const table = plant();
  for (const [flags, held, says] of [
    [[], [], /\(name, kind, site, age\).*leaves out the feature values/],
    [["--color", "stem"], ["stem"], /values of stem\. It leaves out the other features/],
    [["--page-features"], FEATURES, /values of all features\.$/],
  ]) {
    const account = run("embed", ...table, ...flags, "-o", "map.html").replace(/\s+/g, " ");
    const { columns, features, maps } = headerOf("map.html");
    assert.deepEqual([...columns.slice(4).map(({ name }) => name), ...(features?.names ?? [])], held);
    assert.deepEqual(Object.keys(maps[0].findings.islands[0].traits[0]).sort(), ["effect", "name"]);
    const footer = await (await visit(address("map.html"))).locator("footer").innerText();
    assert.match(footer, says);
    assert.ok(account.includes(footer), account);
  }
});

const MARKUP = [
  "</script><script>window.ran=1</script>",
  "<img src=x onerror=window.ran=1>",
  "<!--%DATA%&amp;",
];
const FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝A1"];
const CELLS = [...FORMULAS, "-/-", "-1.5", "-1e5", "+20%", "=", 'a "b", c', "a;b", "a\nb", "007", "Ωμέγα 花"];

test("markup shows as text, formulas are saved as text, and nothing is requested", async () => {
  const texts = (row) => [`${MARKUP[1]}${row}`, MARKUP[row % 3], CELLS[row % CELLS.length]];
  const rows = flowers.map(({ values }, row) => [...texts(row), ...values]);
  harness.writeTable("<b>odd.csv", [["id", MARKUP[0], "=note", MARKUP[1], "b", "c", "d", "e"], ...rows]);
  const flags = ["--label", MARKUP[0], "--page-features", "--island-columns"];
  run("embed", "<b>odd.csv", ...flags, "-o", "odd.html", "-o", "odd.csv");
  const page = await visit(address("odd.html"));
  assert.match(await page.title(), /^<b>odd\.csv/);
  const legend = await page.getByRole("checkbox").locator(".clipped").allInnerTexts();
  assert.deepEqual(legend.toSorted(), MARKUP.toSorted());

  await lasso(page, around(await placesOf(page)));
  const csv = String(await saved(page, "Save CSV"));
  assert.equal(csv.replace(/^(row|\d+),/gm, ""), read("odd.csv"));
  for (const formula of ["=note", ...FORMULAS]) assert.ok(csv.includes(`,'${formula}\n`), formula);

  await page.getByRole("button", { name: /^Island 1: / }).click();
  await page.mouse.click(...(await placeOf(page, 0)));
  await page.mouse.move(...(await placeOf(page, 1)));
  assert.ok((await page.getByRole("tooltip").innerText()).includes(MARKUP[1]));
  await page.getByRole("combobox", { name: "Search" }).fill("<img");
  assert.ok((await page.getByRole("listbox").innerText()).includes(MARKUP[1]));
  await screenshot(page, "markup");
  await saved(page, "Save PNG");
  const traces = await page.evaluate(() => [window.ran, document.scripts.length, document.images.length]);
  assert.deepEqual(traces, [undefined, 2, 0]);
  assert.deepEqual(
    page.requested.filter((url) => !url.startsWith("blob:")),
    [address("odd.html")],
  );
  assert.match(read("odd.html"), /Security-Policy" content="default-src 'none'; script-src 'sha256-[^ ]+';/);
});

test("two rows, equal rows, a line, and rows with no values all open and select", async () => {
  const measured = flowers.slice(0, 30).map(({ name, values }) => [name, ...values.slice(0, 2)]);
  for (const [rows, flags, placed] of [
    [measured.slice(0, 2), [], [0, 1]],
    [measured.slice(0, 5).map(([name]) => [name, 1.5, 2.5]), ["--features", "x,y"], [0, 1, 2, 3, 4]],
    [measured, ["--dims", "1"], [...measured.keys()]],
    [[["blank", null, null], ...measured], [], measured.map((_, row) => row + 1)],
  ]) {
    harness.writeTable("few.csv", [["name", "x", "y"], ...rows]);
    run("embed", "few.csv", ...flags, "--page-features", "-o", "few.html");
    const page = await visit(address("few.html"));
    const places = await placesOf(page);
    await screenshot(page, `few-${rows.length}`);
    await lasso(
      page,
      around(
        placed.map((row) => places[row]),
        8,
      ),
    );
    assert.deepEqual(await selection(page), placed);
    const [name] = rows[placed[0]];
    await page.getByRole("region", { name: "Selection" }).getByText(name, { exact: true }).click();
    const neighbors = await page
      .getByRole("group", { name: "Neighbours" })
      .locator(".clipped")
      .allInnerTexts();
    assert.equal(neighbors.length, Math.min(10, placed.length - 1));
    assert.ok(!neighbors.includes("blank") && !neighbors.includes(name));
    assert.doesNotMatch(await page.locator("aside").innerText(), /NaN|undefined|Infinity/);
  }
});

test("sparse features and numbers with decimal commas rank as plain ones do", async () => {
  const values = flowers.map((flower) => flower.values.map((value) => (value < 11 ? 0 : value)));
  const entries = values.flatMap((row, at) =>
    row.flatMap((v, column) => (v ? [`${at + 1} ${column + 1} ${v}\n`] : [])),
  );
  const banner = `%%MatrixMarket matrix coordinate real general\n150 5 ${entries.length}\n`;
  writeFileSync(join(harness.folder, "sparse.mtx"), banner + entries.join(""));
  const names = FEATURES.map((_, at) => `feature ${at + 1}`);
  const lines = values.map((row, at) => [flowers[at].age, ...row].join(";").replaceAll(".", ","));
  writeFileSync(join(harness.folder, "commas.csv"), [["age", ...names].join(";"), ...lines].join("\n"));

  const ranked = async (...args) => {
    run("embed", ...args, "--recipe", "table", "--page-features", "-o", "ranked.html");
    const page = await visit(address("ranked.html"));
    await page.evaluate(() => cauchymap.select(Uint32Array.of(0, 3, 6, 7)));
    return page.locator(".barred").allInnerTexts();
  };
  const [sparse, dense] = [await ranked("sparse.mtx"), await ranked("commas.csv", "--exclude", "age")];
  assert.equal(sparse.length, 5);
  assert.deepEqual(dense.slice(0, 5), sparse);
  assert.match(dense[5], /^age\n24\.5 \/ 96\.9\n/);
});

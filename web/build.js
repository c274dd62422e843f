// Bundles each entry point into an HTML template inside the crate that serves it. The templates are
// committed, so that installing needs no Node; `--check` fails if one is out of date.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { buildSync } from "esbuild";

const PAGES = [
  { script: "src/main.ts", style: "src/viewer.css", crate: "cauchymap-view", allows: [] },
  {
    script: "src/live/main.ts",
    style: "src/live/live.css",
    crate: "cauchymap-live",
    allows: ["connect-src 'self'"],
  },
];

function bundle(entry) {
  const options = { bundle: true, minify: true, write: false, target: "es2022", format: "esm" };
  return buildSync({ ...options, entryPoints: [entry], absWorkingDir: process.cwd() }).outputFiles[0].text;
}

const digest = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

function template(page) {
  const [script, style] = [bundle(page.script), bundle(page.style)];
  const policy = [
    "default-src 'none'",
    `script-src ${digest(script)}`,
    `style-src ${digest(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    ...page.allows,
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>cauchymap</title>
<style>${style}</style>
</head>
<body>
<p id="opening">Opening the map… It needs JavaScript and WebGL 2.</p>
<script id="data" type="application/octet-stream">%DATA%</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

process.chdir(import.meta.dirname);
for (const page of PAGES.filter((page) => existsSync(page.script))) {
  const [path, html] = [`../crates/${page.crate}/assets/page.html`, template(page)];
  if (existsSync(path) && readFileSync(path, "utf8") === html) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is out of date; run \`npm run build\` in web/ and commit it`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, html);
  }
}

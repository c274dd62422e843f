// The bar at the top, the tools on the map, the help, and the keys that work anywhere.

import { fileStem } from "./csv";
import { button, clipped, download, el, fill, iconButton } from "./dom";
import { picture } from "./picture";
import type { Camera } from "./plot/camera";
import type { Stage } from "./plot/stage";
import { searchBox } from "./search";
import { NO_ROW, type State } from "./state";

const HELP = [
  ["To", "Pointer", "Keys, with the map in focus"],
  ["Move", "Drag (right button in 3-D)", "Arrows"],
  ["Turn a 3-D map", "Drag", "Shift + arrows"],
  ["Zoom", "Wheel, or pinch", "+ and −; 0 shows all"],
  ["See a row's neighbours", "Click its point", "Enter"],
  ["Select", "Shift + drag, or the lasso (L)", "Space at each corner, then Enter"],
  ["Add, or take away", "End the lasso with Ctrl, or Alt", "The same"],
  ["Clear", "Click the background", "Esc"],
  ["Search", "", "/"],
];

function help(): HTMLDialogElement {
  const line = (cells: string[], at: number) =>
    el("tr", {}, ...cells.map((cell) => el(at ? "td" : "th", {}, cell)));
  const title = el("div", { className: "row heading" }, el("h2", {}, "Using this page"));
  const dialog = el(
    "dialog",
    { ariaLabel: "Help" },
    title,
    el("table", {}, ...HELP.map(line)),
    el("h3", {}, "Reading the map"),
    el(
      "p",
      {},
      "Near points are similar rows. The sizes of islands and the gaps between them mean little. Trust, from 0 ",
      "to 1, says how well a point's place agrees with the input. An effect size is a difference of means, in ",
      "standard deviations; it describes a selection and is not a test.",
    ),
    el("h3", {}, "Before you share it"),
    el("p", {}, "The foot of the page says what it holds. Whoever gets the file gets all of that."),
  );
  title.append(iconButton("close", "Close the help", () => dialog.close()));
  return dialog;
}

function followTheme(state: State): (dark: boolean) => void {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const set = (dark: boolean) => {
    state.dark = dark;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    state.tell("theme");
  };
  preference.onchange = () => set(preference.matches);
  set(preference.matches);
  return set;
}

export function topBar(state: State, stage: Stage): HTMLElement {
  const { data } = state;
  const [search, dialog, setTheme] = [searchBox(state), help(), followTheme(state)];
  const caption = el("p", { className: "note" });
  state.keep(["caption"], () => fill(caption, data.maps.length === 1 && clipped(state.map.caption)));
  const savePicture = async () => download(`${fileStem(data)}_view.png`, await picture(state, stage));

  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest("input, select, textarea, dialog");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "/") search.input.focus();
    else if (event.key === "?") dialog.showModal();
    else if (event.key.toLowerCase() === "l") setLassoing(state, !state.lassoing);
    else if (event.key === "Escape" && state.focus !== NO_ROW) state.focusOn(NO_ROW);
    else if (event.key === "Escape") state.select(new Uint32Array());
    else return;
    event.preventDefault();
  });
  return el(
    "header",
    {},
    el("div", { className: "title" }, el("h1", {}, clipped(data.title)), caption),
    search.element,
    button("Save PNG", savePicture),
    iconButton("theme", "Light or dark", () => setTheme(!state.dark)),
    iconButton("help", "Help (?)", () => dialog.showModal()),
    dialog,
  );
}

function setLassoing(state: State, lassoing: boolean): void {
  state.lassoing = lassoing;
  state.tell("tools");
}

export function mapTools(state: State, stage: Stage): HTMLElement {
  const everyCamera = (change: (camera: Camera) => void) => () => {
    for (const panel of stage.panels) panel.move(change);
  };
  const move = iconButton("move", "Move the map", () => setLassoing(state, false));
  const lasso = iconButton("lasso", "Lasso (L, or Shift + drag)", () => setLassoing(state, true));
  const labels = iconButton("labels", "Labels", () => {
    state.labelled = !state.labelled;
    state.tell("tools");
  });
  state.keep(["tools"], () => {
    move.ariaPressed = String(!state.lassoing);
    lasso.ariaPressed = String(state.lassoing);
    labels.ariaPressed = String(state.labelled);
    stage.element.classList.toggle("lassoing", state.lassoing);
  });
  return el(
    "div",
    { className: "tools", role: "group", ariaLabel: "Tools" },
    move,
    lasso,
    el("hr"),
    iconButton(
      "in",
      "Zoom in",
      everyCamera((camera) => camera.zoomBy(1.6)),
    ),
    iconButton(
      "out",
      "Zoom out",
      everyCamera((camera) => camera.zoomBy(1 / 1.6)),
    ),
    iconButton(
      "fit",
      "Show the whole map",
      everyCamera((camera) => camera.fit()),
    ),
    el("hr"),
    labels,
  );
}

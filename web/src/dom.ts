// Building the document. Text goes in as text nodes, so nothing from the data is ever parsed as HTML.

export type Child = Node | string | null | undefined | false;

const present = (children: Child[]) => children.filter((child): child is Node | string => Boolean(child));

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "style">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

/** Replaces an element's children. If the keyboard was on one of its controls, it stays at that place. */
export function fill(element: HTMLElement, ...children: Child[]): void {
  const controls = () => [...element.querySelectorAll<HTMLElement>("button, input")];
  const place = controls().indexOf(document.activeElement as HTMLElement);
  element.replaceChildren(...present(children));
  if (place >= 0) controls()[place]?.focus({ preventScroll: true });
}

export function button(
  content: Child,
  onclick: (event: MouseEvent) => void,
  className = "",
): HTMLButtonElement {
  return el("button", { type: "button", className, onclick }, content);
}

export const note = (...children: Child[]): HTMLElement => el("p", { className: "note" }, ...children);

/** One line of text that is cut short where it does not fit, and shown whole under the pointer. */
export const clipped = (text: string): HTMLElement => el("span", { className: "clipped", title: text }, text);

/** A sentence in which the command's flags are set as code, and never broken across lines. */
export const withFlags = (text: string): Child[] =>
  text.split(/(--[a-z-]+)/).map((part, at) => (at % 2 ? el("code", {}, part) : part));

export function swatch(color: string): HTMLElement {
  const dot = el("span", { className: "swatch" });
  dot.style.color = color;
  return dot;
}

const ICONS = {
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  lasso:
    "M8 15.5C5 14.5 3 12.5 3 10c0-3.5 4-6 9-6s9 2.5 9 6-4 6-9 6M8 16a2 2 0 1 0 4 0a2 2 0 1 0-4 0M10 18c0 2-1 3-3 3",
  in: "M12 5v14M5 12h14",
  out: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  labels: "M4 5h8l8 7-8 7H4zM8.5 12h.1",
  theme: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18v.1",
  close: "M6 6l12 12M18 6L6 18",
};

export function iconButton(icon: keyof typeof ICONS, label: string, onclick: () => void): HTMLButtonElement {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[icon]);
  return Object.assign(button(svg, onclick, "icon"), { ariaLabel: label, title: label });
}

export function download(name: string, blob: Blob): void {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Opens the data that the page carries.

import { decode, embeddedBytes } from "./data";
import { Viewer } from "./viewer";

export async function start(then?: (viewer: Viewer) => void): Promise<void> {
  let viewer: Viewer;
  try {
    viewer = new Viewer(await decode(embeddedBytes()));
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    document.getElementById("opening")?.replaceChildren(`The map cannot be shown: ${reason}.`);
    return;
  }
  Object.assign(window, { cauchymap: viewer });
  then?.(viewer);
}

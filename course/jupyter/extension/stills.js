// A widget lives only as long as its kernel. Once it is gone, this shows the still picture that
// its output also holds, in place of "model not found".

import { readMagic } from "./cells.js";
import { codeCells, outputsOf } from "./notes.js";

const WIDGET = "application/vnd.jupyter.widget-view+json";

/** Widgets in other notebooks are none of our business. */
function usesCourse(notebook) {
  const texts = codeCells(notebook).map((cell) => cell.model.sharedModel.getSource());
  return texts.some((text) => readMagic(text) || /^\s*(%(re)?load_ext|import|from)\s+course\b/m.test(text));
}

/** A still picture says for itself that the cell must be run. Older lessons saved none. */
function drawStill(output, rendermime) {
  const still = Object.assign(document.createElement("div"), {
    className: "jp-OutputArea-output course-still",
  });
  if (output.data["text/html"]) {
    const renderer = rendermime.createRenderer("text/html");
    renderer.renderModel(output);
    still.append(renderer.node);
  } else {
    still.textContent = "Run this cell to bring the widget to life.";
  }
  return still;
}

export function showStills(panel, cell) {
  const kernel = panel.sessionContext.session?.kernel;
  outputsOf(cell).forEach((output, index) => {
    const id = output.data[WIDGET]?.model_id; // empty once the widget has been closed
    const frame = cell.outputArea.widgets[index]?.node;
    const live = frame?.querySelector(":scope > .jp-OutputArea-output:not(.course-still)");
    if (!live) return;
    const still = frame.querySelector(":scope > .course-still");
    // An untrusted notebook draws no widget, and shows the still picture unasked.
    const isShown = output.trusted ? !id || kernel?.hasComm(id) : !id || output.data["text/html"];
    const isGone = !isShown && usesCourse(panel.content);
    if (isGone && !still) frame.append(drawStill(output, panel.content.rendermime));
    if (!isGone) still?.remove();
    if (isGone && !live.childElementCount) live.textContent = ""; // a message that nobody needs
    frame.classList.toggle("course-has-still", isGone);
  });
}

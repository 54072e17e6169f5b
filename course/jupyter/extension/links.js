// Makes the line numbers in an output lead to their lines. They are written as
// <data class="course-line" value="7">, which is plain text elsewhere, and which even an
// untrusted notebook keeps.

import { libraries } from "./libraries.js";
import { Moves } from "./lines.js";
import { codeCells, subjectOf } from "./notes.js";

const { EditorView } = libraries["@codemirror/view"];
const { NotebookActions } = libraries["@jupyterlab/notebook"];

function subjectAt(notebook, cell, element) {
  const index = cell.outputArea.widgets.findIndex((widget) => widget.node.contains(element));
  return index < 0 ? null : subjectOf(notebook, cell, cell.model.outputs.get(index));
}

export function showLinks(notebook, cell) {
  for (const element of cell.outputArea.node.querySelectorAll("data.course-line")) {
    if (subjectAt(notebook, cell, element)) {
      element.setAttribute("role", "link");
      element.setAttribute("tabindex", "0");
    } else {
      element.removeAttribute("role");
      element.removeAttribute("tabindex");
    }
  }
}

async function goTo(notebook, { note, target }, line) {
  // It may be folded away, by itself or under headings.
  const above = notebook.widgets.slice(0, notebook.widgets.indexOf(target));
  for (const heading of above.filter((cell) => cell.headingCollapsed).reverse()) {
    if (target.isHidden) NotebookActions.setHeadingCollapse(heading, false, notebook);
  }
  target.inputHidden = false;

  notebook.deselectAll();
  notebook.activeCellIndex = notebook.widgets.indexOf(target);
  if (!target.inViewport) await notebook.scrollToCell(target);
  await target.ready;
  notebook.mode = "edit";
  const view = target.editor.editor;
  const { from, text } = view.state.doc.line(new Moves(note, view.state.doc.toString()).nearest(line));
  const anchor = from + text.length - text.trimStart().length;
  view.focus();
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { yMargin: 80 }) });
}

export function followLinks(notebooks) {
  function follow(event) {
    const element = event.target.closest?.("data.course-line[role=link]");
    const line = Number(element?.value);
    const notebook = element && notebooks.find((panel) => panel.node.contains(element))?.content;
    const cell = notebook && codeCells(notebook).find((each) => each.node.contains(element));
    const subject = cell && subjectAt(notebook, cell, element);
    if (!subject || !Number.isInteger(line) || line < 1) return;
    event.preventDefault();
    event.stopPropagation();
    goTo(notebook, subject, line);
  }

  // These capture, to come ahead of the notebook's own use of Enter.
  window.addEventListener("click", (event) => !selectsText(event) && follow(event), true);
  window.addEventListener("keydown", (event) => isPlainEnter(event) && follow(event), true);
}

/** A drag over a quoted line, to copy it, also ends in a click. */
function selectsText(event) {
  const selection = getSelection();
  return !selection.isCollapsed && event.target.contains?.(selection.anchorNode);
}

function isPlainEnter(event) {
  return event.key === "Enter" && !(event.shiftKey || event.ctrlKey || event.altKey || event.metaKey);
}

// Ties the extension's parts to each notebook and to each of its code cells.

import { editing, setLanguages } from "./editing.js";
import { Languages } from "./languages.js";
import { libraries } from "./libraries.js";
import { followLinks, showLinks } from "./links.js";
import { marking, setNotes } from "./marks.js";
import { codeCells, notesByCell } from "./notes.js";
import { showStills } from "./stills.js";

const { INotebookTracker } = libraries["@jupyterlab/notebook"];

function watch(panel) {
  const known = new WeakSet();
  const editable = new WeakSet(); // a cell has no editor until it is about to be seen
  const languages = new Languages(panel.context, refreshSoon);
  let isWaiting = false;

  function refreshSoon() {
    if (isWaiting) return;
    isWaiting = true;
    requestAnimationFrame(() => {
      isWaiting = false;
      if (!panel.isDisposed) refresh();
    });
  }

  function adopt(cell) {
    known.add(cell);
    cell.model.outputs.changed.connect(refreshSoon);
    cell.model.contentChanged.connect(() => languages.askAbout(cell.model.sharedModel.getSource()));
    const observer = new MutationObserver(refreshSoon); // outputs are drawn some time after they come
    observer.observe(cell.outputArea.node, { childList: true, subtree: true });
    cell.disposed.connect(() => observer.disconnect());
    languages.askAbout(cell.model.sharedModel.getSource());
    cell.ready.then(() => {
      if (cell.isDisposed) return;
      cell.editor.injectExtension([editing, marking]);
      editable.add(cell);
      refreshSoon();
    });
  }

  function refresh() {
    const notes = notesByCell(panel.content);
    for (const cell of codeCells(panel.content)) {
      if (!known.has(cell)) adopt(cell);
      if (editable.has(cell)) {
        setLanguages(cell.editor.editor, languages.byExercise);
        setNotes(cell.editor.editor, notes.get(cell) ?? []);
      }
      showLinks(panel.content, cell);
      showStills(panel, cell);
    }
  }

  panel.content.model.cells.changed.connect(refreshSoon);
  panel.sessionContext.kernelChanged.connect(refreshSoon);
  panel.sessionContext.statusChanged.connect(refreshSoon);
  refreshSoon();
}

export const plugin = {
  id: "cuda-matmul-course:editor",
  description: "Makes C++ cells a CUDA editor, and ties verdicts to their lines.",
  autoStart: true,
  requires: [INotebookTracker],
  activate(app, notebooks) {
    const href = new URL("style.css", import.meta.url);
    document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
    notebooks.forEach(watch);
    notebooks.widgetAdded.connect((_, panel) => watch(panel));
    followLinks(notebooks);
  },
};

// Marks the lines that errors and findings name, and shows their messages on hover.
// Marks are worked out afresh from the notes and the text, so they also follow an undo or a reload.

import { libraries } from "./libraries.js";
import { Moves } from "./lines.js";

const { StateEffect, StateField } = libraries["@codemirror/state"];
const { Decoration, EditorView, showTooltip } = libraries["@codemirror/view"];

const MARK = Decoration.line({ class: "course-mark" });
const RELATED = Decoration.line({ class: "course-mark course-related" });

function placeMarks(notes, doc) {
  const marks = notes.flatMap((note) => {
    const moves = new Moves(note, doc.toString());
    return note.places.flatMap(({ line, message, related_lines }) => {
      const now = moves.unchanged(line);
      if (!now) return [];
      const others = [related_lines]
        .flat()
        .map((other) => moves.unchanged(other))
        .filter(Boolean);
      const related = others.map((other) => ({ line: other, message: `Line ${now}: ${message}` }));
      return [{ line: now, message, isMain: true }, ...related];
    });
  });
  const decorations = [...new Set(marks.map((mark) => mark.line))].map((line) => {
    const isMain = marks.some((mark) => mark.line === line && mark.isMain);
    return (isMain ? MARK : RELATED).range(doc.line(line).from);
  });
  return { notes, marks, decorations: Decoration.set(decorations, true) };
}

const notesCame = StateEffect.define();
const marked = StateField.define({
  create: (state) => placeMarks([], state.doc),
  update(before, change) {
    const came = change.effects.find((each) => each.is(notesCame));
    return came || change.docChanged ? placeMarks(came?.value ?? before.notes, change.newDoc) : before;
  },
  provide: (field) => EditorView.decorations.from(field, (value) => value.decorations),
});

/** A paragraph in which `backticks` mark code. Nothing in it is read as HTML. */
function paragraph(message) {
  const element = document.createElement("p");
  message.split(/`([^`]+)`/).forEach((part, index) => {
    element.append(index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  });
  return element;
}

function tooltipFor(state, line) {
  const marks = state.field(marked).marks.filter((mark) => mark.line === line);
  if (!marks.length) return null;
  const dom = Object.assign(document.createElement("div"), { className: "course-message", role: "tooltip" });
  dom.append(...[...new Set(marks.map((mark) => mark.message))].map(paragraph));
  return { pos: state.doc.line(line).from, create: () => ({ dom }) };
}

// The marked line under the pointer, or 0. CodeMirror's own hover ignores the space after the text.
const pointerMoved = StateEffect.define();
const hovered = StateField.define({
  create: () => 0,
  update(before, change) {
    const moved = change.effects.find((each) => each.is(pointerMoved));
    return moved?.value ?? (change.docChanged || change.selection ? 0 : before);
  },
});

function followPointer(event, view) {
  const element = event.type === "mousemove" && !event.buttons && event.target.closest(".course-mark");
  const line = element ? view.state.doc.lineAt(view.posAtDOM(element)).number : 0;
  if (line !== view.state.field(hovered)) view.dispatch({ effects: pointerMoved.of(line) });
}

export const marking = [
  marked,
  hovered,
  showTooltip.compute([marked, hovered], (state) => tooltipFor(state, state.field(hovered))),
  EditorView.domEventHandlers({ mousemove: followPointer, mouseleave: followPointer }),
];

export function setNotes(view, notes) {
  const isSame = JSON.stringify(view.state.field(marked).notes) === JSON.stringify(notes);
  if (!isSame) view.dispatch({ effects: notesCame.of(notes) });
}

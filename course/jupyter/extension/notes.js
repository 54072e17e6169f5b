// course/jupyter/editor.py puts a note in an output's metadata: the code that the output is
// about, as it was run, and the places in it. This file finds the cell that has that code.

import { linesOf, readMagic } from "./cells.js";

export const codeCells = (notebook) => notebook.widgets.filter((cell) => cell.model?.type === "code");

export function outputsOf(cell) {
  const { outputs } = cell.model;
  return Array.from({ length: outputs.length }, (_, index) => outputs.get(index));
}

/** A notebook's file may hold anything, so a note of another shape is ignored. */
function noteOf(output) {
  const note = output?.metadata.course;
  const isPlace = (place) => Number.isInteger(place?.line) && typeof place.message === "string";
  const hasCode = typeof note?.code === "string" && Number.isInteger(note.first_line);
  return hasCode && Array.isArray(note.places) && note.places.every(isPlace) ? note : null;
}

const notesOf = (cell) => outputsOf(cell).map(noteOf).filter(Boolean);

function holdsCode(cell, { code, first_line }) {
  const text = cell.model.sharedModel.getSource();
  const body = readMagic(text) && linesOf(text).slice(first_line - 1);
  return body?.join("\n").trimEnd() === linesOf(code).join("\n").trimEnd();
}

/** The cell that defined a kernel, unless it has since been changed and run again. */
function definingCell(notebook, note) {
  const ranCode = (cell) => notesOf(cell).some((each) => each.is_own && each.code === note.code);
  const candidates = codeCells(notebook).filter((cell) => ranCode(cell) || holdsCode(cell, note));
  const count = (cell) => cell.model.executionCount ?? 0;
  return candidates.sort((a, b) => count(a) - count(b)).at(-1); // of copies, the one run last
}

/** The note of one of `cell`'s outputs and the cell that it is about, or null if that is gone. */
export function subjectOf(notebook, cell, output) {
  const note = noteOf(output);
  const target = note && (note.is_own ? cell : definingCell(notebook, note));
  return target ? { note, target } : null;
}

export function notesByCell(notebook) {
  const found = new Map();
  for (const cell of codeCells(notebook)) {
    for (const output of outputsOf(cell)) {
      const { note, target } = subjectOf(notebook, cell, output) ?? {};
      if (note?.places.length) found.set(target, [...(found.get(target) ?? []), note]);
    }
  }
  return found;
}

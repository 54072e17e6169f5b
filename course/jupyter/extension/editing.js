// Gives the course's cells line numbers, and its C++ cells their language, from each keystroke on.

import { cuda } from "./cuda.js";
import { languageOf } from "./languages.js";
import { libraries } from "./libraries.js";

const { Compartment, EditorState, Prec, StateEffect, StateField } = libraries["@codemirror/state"];
const { EditorView, lineNumbers } = libraries["@codemirror/view"];

const LAYOUT = [lineNumbers(), EditorView.lineWrapping];
// The notebook keeps setting each cell's language to its kernel's. Ours comes ahead of that.
const SETUPS = { cuda: [Prec.highest(cuda), LAYOUT], python: LAYOUT, null: [] };
const setup = new Compartment();

const languagesCame = StateEffect.define();
const byExercise = StateField.define({
  create: () => null,
  update: (before, change) => change.effects.find((each) => each.is(languagesCame))?.value ?? before,
});

const chooseSetup = EditorState.transactionExtender.of((change) => {
  const came = change.effects.find((each) => each.is(languagesCame));
  if (!came && !change.docChanged) return null;
  const languages = came?.value ?? change.startState.field(byExercise) ?? new Map();
  const wanted = SETUPS[languageOf(change.newDoc.toString(), languages)];
  return wanted === setup.get(change.startState) ? null : { effects: setup.reconfigure(wanted) };
});

export const editing = [byExercise, setup.of(SETUPS.null), chooseSetup];

export function setLanguages(view, languages) {
  if (view.state.field(byExercise) !== languages) view.dispatch({ effects: languagesCame.of(languages) });
}

// Decides which language a cell is in.

import { readMagic } from "./cells.js";
import { libraries } from "./libraries.js";

const { PathExt, URLExt } = libraries["@jupyterlab/coreutils"];
const { ServerConnection } = libraries["@jupyterlab/services"];

const LOOKS_LIKE_PYTHON = /^\s*(def \w+\(|import \w|from [\w.]+ import )/m;

/** "cuda" or "python" for the course's cells, and null for any other. */
export function languageOf(text, byExercise) {
  const cell = readMagic(text);
  if (!cell) return null;
  if (cell.magic === "cuda") return "cuda";
  return byExercise.get(cell.name) ?? (LOOKS_LIKE_PYTHON.test(text) ? "python" : "cuda");
}

/** The languages of the exercises in a notebook's folder, as course/jupyter/server.py gives them. */
export class Languages {
  byExercise = new Map();
  #asked = new Set();
  #timer;

  constructor(context, onChange) {
    this.context = context;
    this.onChange = onChange;
    context.pathChanged.connect(() => this.#fetch());
  }

  /** A name that is new to us may also be new to the pack, so the server is asked again. */
  askAbout(text) {
    const cell = readMagic(text);
    if (cell?.magic !== "exercise" || this.byExercise.has(cell.name) || this.#asked.has(cell.name)) return;
    this.#asked.add(cell.name);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fetch(), 50);
  }

  async #fetch() {
    const settings = ServerConnection.makeSettings();
    const query = URLExt.objectToQueryString({ folder: PathExt.dirname(this.context.localPath) });
    const address = URLExt.join(settings.baseUrl, "course/languages") + query;
    // Without an answer, each cell's own text decides.
    const response = await ServerConnection.makeRequest(address, {}, settings).catch(() => null);
    if (!response?.ok) return;
    this.byExercise = new Map(Object.entries(await response.json()));
    this.onChange();
  }
}

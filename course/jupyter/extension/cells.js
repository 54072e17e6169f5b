// Reads the text of a cell as course/checking/cells.py does. A test holds the two together.

const INVISIBLE = /[\u200b\u2060\ufeff]/g;
const PROMPT = /^(>>>|\.\.\.|In \[\d*\]:|\.{3,}:)( |$)/;
const MAGIC = /^%%(exercise|cuda)(?: (\S+).*)?$/;
const COMMAND = /^(%%(time|timeit|capture|prun)\b.*|%(re)?load_ext course)$/;
const REMARK = /^(#.*|\/\/.*|\/\*.*\*\/)?$/;

const tidy = (line) => line.replace(INVISIBLE, "").replace(/\s+/g, " ").trim().replace(PROMPT, "");

/** Without their indentation, and without what pasting brings along. */
export const linesOf = (text) => text.split(/\r\n?|\n/).map(tidy);

/** The cell's magic and the word after it, or null. */
export function readMagic(text) {
  if (!text.includes("%%")) return null;
  const lines = linesOf(text);
  const end = lines.findIndex((line) => !COMMAND.test(line) && !REMARK.test(line));
  // One that is commented out also counts, so that Ctrl+/ on a whole cell can be undone with Ctrl+/.
  const above = end < 0 ? lines : lines.slice(0, end);
  const candidates = [lines[end] ?? "", ...above.map((line) => line.replace(/^\/\/ ?/, ""))];
  const found = candidates.map((line) => MAGIC.exec(line)).find(Boolean);
  return found ? { magic: found[1], name: found[2] ?? "" } : null;
}

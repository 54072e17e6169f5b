// Says where the lines of a cell, as it was run, are now.

import { linesOf } from "./cells.js";

const MAX_PAIRS = 4_000_000; // of lines, compared at a keystroke

/** For each line of `a`, the index of the same line in `b`, or -1: a longest common subsequence. */
function match(a, b) {
  if (a.length * b.length > MAX_PAIRS) return a.map((line, i) => (line === b[i] ? i : -1));

  // common[i][j] is how many lines a[i:] and b[j:] have in common.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const found = a.map(() => -1);
  let [i, j] = [0, 0];
  while (i < a.length && j < b.length) {
    if (a[i] === b[j]) found[i++] = j++;
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  return found;
}

/** Lines are numbered from 1, and their indentation does not count. */
export class Moves {
  constructor({ code, first_line }, text) {
    const [old, now] = [linesOf(code.trimEnd()), linesOf(text)];
    this.firstLine = first_line;
    this.found = match(old, now);
    this.lineCount = now.length;
    // In code that has been replaced, a lone brace that matches is not the same line.
    const worded = this.found.filter((_, index) => /\w/.test(old[index]));
    this.isSameCode = worded.filter((index) => index >= 0).length * 2 >= worded.length;
  }

  /** Its number now, or null if it has been changed or deleted. */
  unchanged(line) {
    const index = this.found[line - this.firstLine];
    return this.isSameCode && index >= 0 ? index + 1 : null;
  }

  /** Its number now, or that of whatever took its place. */
  nearest(line) {
    const at = Math.max(line - this.firstLine, 0);
    const above = this.found.slice(0, at + 1).findLastIndex((index) => index >= 0);
    const below = this.found.slice(at).find((index) => index >= 0) ?? this.lineCount - 1;
    return Math.min(above < 0 ? line : this.found[above] + 1 + at - above, below + 1);
  }
}

// Follows the brackets and statements of C++, to say how far the next line is indented.
// A new statement lines up with the one before it, so a learner's own indentation is kept.

const CLOSERS = { "{": "}", "(": ")", "[": "]" };
const HEADS = ["if", "for", "while", "else", "do"]; // a body follows, with or without braces
const UNFINISHED = /^[-+*/%=<&|^?:]$/;

/** A pair of brackets, or the whole cell. Indentation is in columns. */
function level(closer, outside, inside) {
  return {
    closer,
    outside, // of the closing bracket
    inside, // of the next statement or argument, or null for one step further than `outside`
    label: null, // the indentation of the latest `case`
    statement: null, // the unfinished one: its first word, its indentation, and that of its latest head
    last: "", // the latest token
  };
}

export class Nesting {
  levels = [level("", 0, 0)];

  copy() {
    return Object.assign(new Nesting(), { levels: structuredClone(this.levels) });
  }

  /** Takes in the token that `stream` has just read. */
  read(stream) {
    const token = stream.current();
    const closed = this.levels.findLastIndex((each) => each.closer === token);
    if (closed > 0) this.levels.length = closed;
    const here = this.levels.at(-1);
    const isInBlock = here.closer === "}" || here.closer === "";

    if (isInBlock) {
      this.#readInStatement(here, token, stream);
    } else if (!here.last) {
      here.inside = stream.column(); // later arguments line up with the first
    }
    here.last = token;

    if (token === "{") {
      // Its header may span lines, and then the first of them counts.
      const isOnLaterLine = isInBlock && stream.column() > stream.indentation();
      const outside = isOnLaterLine ? (here.statement.head ?? here.statement.indent) : stream.indentation();
      this.levels.push(level("}", outside, null));
    } else if (Object.hasOwn(CLOSERS, token)) {
      this.levels.push(level(CLOSERS[token], stream.indentation(), null));
    }
  }

  #readInStatement(here, token, stream) {
    const startsLine = stream.column() === stream.indentation();
    if (!here.statement) {
      here.statement = { first: token, indent: stream.indentation(), head: null };
      if (startsLine) here.inside = stream.column();
    }
    if (HEADS.includes(token)) here.statement.head = stream.indentation();
    if (token === ":" && /^(case|default|public|private|protected)$/.test(here.statement.first)) {
      [here.label, here.inside, here.statement] = [here.statement.indent, null, null];
    } else if (token === ";" || token === "}") {
      here.statement = null;
    }
  }

  /** `line` is the text that will start the line, and `step` is the width of one indent. */
  indentFor(line, step) {
    const here = this.levels.at(-1);
    const { statement } = here;
    if (here.closer && line.startsWith(here.closer)) return here.outside;
    const runsOn = statement && UNFINISHED.test(here.last);
    if (statement && line.startsWith("{")) return statement.head ?? statement.indent;
    if (statement && statement.head !== null) return statement.head + step + (runsOn ? step : 0);
    if (runsOn) return statement.indent + step;
    if (here.label !== null && /^(case\b|default:)/.test(line)) return here.label;
    return here.inside ?? (here.label ?? here.outside) + step;
  }
}

// CUDA C++ for CodeMirror. It reads a token at a time, so half-written code does not confuse it.

import { Nesting } from "./indentation.js";
import { libraries } from "./libraries.js";

const { StreamLanguage } = libraries["@codemirror/language"];

const anyOf = (words) => new RegExp(`^(${words.trim().split(/\s+/).join("|")})$`);

const QUALIFIER = "operator"; // "meta" is its usual style, but is too dim in the dark theme

// The first that fits a word gives its style. The theme has a colour for each style.
const WORDS = Object.entries({
  keyword: anyOf(`
    alignas alignof and asm auto bool break case catch char class const const_cast constexpr continue
    decltype default delete do double dynamic_cast else enum explicit extern false float for friend goto
    if inline int long mutable namespace new noexcept not nullptr operator or private protected public
    register reinterpret_cast return short signed sizeof static static_assert static_cast struct switch
    template this throw true try typedef typename union unsigned using virtual void volatile while`),
  [QUALIFIER]: anyOf(`
    __(global|device|host|shared|constant|managed|restrict|forceinline|noinline|launch_bounds|align)__
    __grid_constant__`),
  "variableName.special": anyOf("threadIdx blockIdx blockDim gridDim warpSize"),
  "variableName.standard": anyOf(`
    dim3 half2? nv_bfloat162? size_t ptrdiff_t u?int(8|16|32|64|ptr)_t NULL wmma nvcuda printf
    (make_)?(u?(char|short|int|long|longlong)|float|double)[1-4]
    __\\w+ atomic[A-Z]\\w* (cuda|cublas|cu|make_cu)[A-Z]\\w* (CUDA|CUBLAS)_\\w+`),
});

const NUMBER = /^\.?\d([eEpP][+-]|[\w.]|'\w)*/;
const STRING = /^(u8|[uUL])?("([^"\\]|\\.?)*"?|'([^'\\]|\\.?)*'?)/;
const RAW_STRING = /^(?:u8|[uUL])?R"([^\s()\\]*)\(/;

/** Reads on in a comment or a string that may span lines. */
function readUntilCloser(stream, state) {
  const { closer, style } = state.unclosed;
  const at = stream.string.indexOf(closer, stream.pos);
  stream.pos = at < 0 ? stream.string.length : at + closer.length;
  if (at >= 0) state.unclosed = null;
  return style;
}

function readCode(stream, state) {
  const raw = stream.match(RAW_STRING);
  if (raw) {
    state.unclosed = { closer: `)${raw[1]}"`, style: "string" };
    return readUntilCloser(stream, state);
  }
  if (stream.match(STRING)) return "string";
  if (stream.match(NUMBER)) return "number";
  if (stream.match(/^[\p{L}_][\p{L}\w]*/u)) {
    return WORDS.find(([, words]) => words.test(stream.current()))?.[0] ?? "variableName";
  }
  // Outside a launch, >>> closes three templates.
  if (stream.match(state.isInLaunch ? ">>>" : "<<<")) {
    state.isInLaunch = !state.isInLaunch;
    return "keyword";
  }
  const sign = stream.next();
  if (sign === ";") state.isInLaunch = false;
  return "+-*/%=<>!&|^~?".includes(sign) ? "operator" : null;
}

function token(stream, state) {
  if (state.isInHeader) {
    state.isInHeader = !/%%(exercise|cuda)/.test(stream.string);
    stream.skipToEnd();
    return stream.string.trimStart().startsWith("%") ? QUALIFIER : "comment";
  }
  if (stream.sol()) {
    state.isInDirective = state.isDirectiveContinued || (!state.unclosed && /^\s*#/.test(stream.string));
    state.isDirectiveContinued = state.isInDirective && stream.string.endsWith("\\");
  }
  if (state.unclosed) return readUntilCloser(stream, state);
  if (stream.eatSpace()) return null;
  if (stream.match(/^\/\/.*/)) return "comment";
  if (stream.match("/*")) {
    state.unclosed = { closer: "*/", style: "comment" };
    return readUntilCloser(stream, state);
  }
  if (!state.isInDirective) {
    const style = readCode(stream, state);
    state.nesting.read(stream);
    return style;
  }
  if (stream.match(/^#\s*\w*/)) return QUALIFIER;
  if (/^\s*#\s*include/.test(stream.string) && stream.match(/^<[^>]*>?/)) return "string";
  return readCode(stream, state);
}

export const cuda = StreamLanguage.define({
  name: "cuda",
  startState: () => ({
    isInHeader: true, // the lines down to the magic
    isInDirective: false,
    isDirectiveContinued: false,
    isInLaunch: false,
    unclosed: null,
    nesting: new Nesting(),
  }),
  copyState: (state) => ({ ...state, nesting: state.nesting.copy() }),
  token,
  indent(state, line, context) {
    const keepsLastIndent = state.unclosed || state.isDirectiveContinued;
    return keepsLastIndent ? null : state.nesting.indentFor(line, context.unit);
  },
  languageData: {
    commentTokens: { line: "//", block: { open: "/*", close: "*/" } },
    indentOnInput: /^\s*([{})\]]|case |default:)$/,
  },
});

"""Finds the bracket, quote or comment that has no partner.

The compiler notices these late, and blames whatever it is reading by then. Counting says that a
brace is missing, and the indentation says which.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from course.cuda.scanning import Token, tokens
from course.cuda.source import Source

CLOSERS = {"(": ")", "[": "]", "{": "}"}
OPENERS = {closer: opener for opener, closer in CLOSERS.items()}
NEVER_CLOSED = {
    "/*": "this comment is never closed: expected '*/'",
    '"': "this string is never closed: expected '\"' before the end of the line",
    "'": "this quote is never closed: expected another before the end of the line",
}


@dataclass(frozen=True)
class Unmatched:
    token: Token
    reason: str
    advice: str = ""


@dataclass(frozen=True)
class Opener:
    token: Token
    indent: int  # of the line where its statement starts, which its closer should share
    follows: str  # the token before it

    @property
    def may_hold_semicolons(self) -> bool:
        return self.token.text == "{" or self.follows in ("for", "if", "switch", "constexpr")


def find_unmatched(source: Source) -> Unmatched | None:
    everything = list(tokens(source))
    if any(token.is_directive and not is_even(token.text) for token in everything):
        return None  # macros or #if take part in the matching, so only the compiler can tell
    code = [token for token in everything if not token.is_directive]
    for token in code:
        if token.text in NEVER_CLOSED:
            return Unmatched(token, NEVER_CLOSED[token.text])
    return match_brackets(code)


def is_even(text: str) -> bool:
    return all(text.count(opener) == text.count(closer) for opener, closer in CLOSERS.items())


def match_brackets(code: Sequence[Token]) -> Unmatched | None:
    still_open: list[Opener] = []
    closed_late: list[Opener] = []  # by a brace that is indented less than they are
    closed_early: list[Token] = []  # braces that were hardly meant for what they close
    previous, statement_indent = "", 0
    # Where these are even, a semicolon between them is in the argument of a macro.
    lacks_a_bracket = not is_even("".join(t.text for t in code if t.text in ("(", ")", "[", "]")))
    for token in code:
        if token.text in CLOSERS:
            indent = statement_indent if previous == ")" else token.indent
            still_open.append(Opener(token, indent, previous))
        elif token.text == ";" and still_open and not still_open[-1].may_hold_semicolons:
            if lacks_a_bracket:
                return unclosed(still_open[-1], code)
        elif token.text in OPENERS:
            if not any(each.token.text == OPENERS[token.text] for each in reversed(still_open)):
                return unopened(
                    closed_early[0] if closed_early and token.text == "}" else token, code
                )
            opener = still_open.pop()
            if opener.token.text != OPENERS[token.text]:
                return unclosed(opener, code)
            statement_indent = opener.indent
            if token.text == "}" and token.starts_line and token.indent < opener.indent:
                closed_late.append(opener)
            if token.text == "}" and closes_early(token, opener, previous):
                closed_early.append(token)
        previous = token.text
    if not still_open:
        return None
    last = still_open[-1]
    # What was closed before the open brace began cannot be to blame for it.
    suspects = [each for each in closed_late if each.token.line > last.token.line]
    return unclosed(suspects[0] if suspects and last.token.text == "{" else last, code)


def closes_early(closer: Token, opener: Opener, previous: str) -> bool:
    """Is it indented more than its opener, or in the middle of a statement, as in `x[2] = 1, 2};`?"""
    if closer.starts_line:
        return closer.indent > opener.indent
    return opener.follows == ")" and previous not in (";", "{", "}")


def unclosed(opener: Opener, code: Sequence[Token]) -> Unmatched:
    token = opener.token
    reason = f"this '{token.text}' is never closed: expected '{CLOSERS[token.text]}'"
    later_lines = [each for each in code if each.starts_line and each.line > token.line]
    if token.text != "{" or not later_lines or later_lines[0].indent <= opener.indent:
        return Unmatched(token, reason)
    outside = [each.line for each in later_lines if each.indent <= opener.indent]
    where = f"before line {outside[0]}" if outside else f"after line {code[-1].line}"
    return Unmatched(token, reason, f"Going by the indentation, a `}}` is missing {where}.")


def unopened(closer: Token, code: Sequence[Token]) -> Unmatched:
    head = head_without_brace(closer, code) if closer.text == "}" else None
    if head:
        advice = f"Nothing opens the block that the `}}` on line {closer.line} closes."
        return Unmatched(head, "expected '{' at the start of this block", advice)
    opener = OPENERS[closer.text]
    advice = f"Remove it, or add the missing `{opener}`."
    return Unmatched(closer, f"this '{closer.text}' has no '{opener}' to close", advice)


def head_without_brace(closer: Token, code: Sequence[Token]) -> Token | None:
    """The start of the `for`, `if` or function whose indented lines end at `closer`."""
    lines = [each for each in code if each.starts_line and each.line < closer.line]
    outer = [each for each in lines if each.indent <= closer.indent]
    if not closer.starts_line or not outer or outer[-1] is lines[-1]:
        return None
    head = outer[-1]
    *_, end_of_line = (each for each in code if each.line == head.line)
    is_unfinished = end_of_line.text not in (";", "{", "}")
    return head if head.indent == closer.indent and is_unfinished else None

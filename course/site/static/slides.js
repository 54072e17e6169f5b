// Pours each drafted slide onto as many slides as it needs, and then starts reveal.js.
// A cell stays whole if it fits when shrunk a little. Otherwise it is cut between its children.

const WIDTH = 960, HEIGHT = 540;
const SNUG = 0.9; // how far a slide may shrink to take one more cell
const WHOLE = 0.72; // how far it may shrink to keep one cell whole
const LEAST = 0.55; // with answers open; beyond this, the slide scrolls
const FEW_WORDS = 150; // the height of a cell that only introduces the next
const UNCUT = "p, li, tr, img, svg, figure, details, .row, .maths, .line, .printed > span, h1, h2, h3";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const ruler = element("div", "sheet measured");

function fits(contents, zoom) {
  contents.style.zoom = zoom;
  const sheet = contents.parentElement;
  return sheet.scrollHeight <= sheet.clientHeight && sheet.scrollWidth <= sheet.clientWidth;
}

function shrinkToFit(contents) {
  for (let zoom = 1; !fits(contents, zoom) && zoom > LEAST; ) zoom -= 0.02;
}

// The smallest things in a part that may go on different slides.
function piecesOf(node) {
  const hasWords = [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const children = [...node.children].filter((child) => !child.matches("style"));
  return node.matches(UNCUT) || hasWords || !children.length ? [node] : children.flatMap(piecesOf);
}

// Takes everything from `piece` on out of a part, and gives it as a part of its own.
function cutAt(part, piece) {
  const range = new Range(), list = piece.parentElement;
  const number = list.matches("ol") && list.start + [...list.children].indexOf(piece);
  while (piece.parentElement !== part && !piece.previousElementSibling) piece = piece.parentElement;
  range.setStartBefore(piece);
  range.setEnd(part, part.childNodes.length);
  const rest = part.cloneNode();
  rest.append(range.extractContents());
  if (number) rest.querySelector("ol").start = number;
  const heads = part.querySelectorAll("thead");
  if (list.matches("tbody") && heads.length && !rest.querySelector("table").tHead) {
    rest.querySelector("table").prepend(heads[heads.length - 1].cloneNode(true));
  }
  return rest;
}

// Cuts a part that is too long into even shares, at a natural place if one is near.
function overflowOf(part, contents) {
  contents.style.zoom = SNUG;
  const top = ruler.getBoundingClientRect().top, total = contents.getBoundingClientRect().height;
  const share = Math.min(HEIGHT - 12, total / Math.ceil(total / HEIGHT) + 80);
  const startOf = (piece) => piece.getBoundingClientRect().top - top;
  const pieces = piecesOf(part).filter((piece) => piece.offsetHeight !== 0).slice(1)
    .filter((piece) => !piece.matches("details.choice")) // answers stay with their question
    .filter((piece) => ![1, 2].includes(piece.rowIndex)); // and a table's head with its first rows
  const within = pieces.filter((piece) => startOf(piece) <= share);
  const output = part.querySelector(".output"), firstOutput = output && piecesOf(output)[0];
  const afterGap = (piece) => piece.previousElementSibling?.textContent === "\n";
  const most = (HEIGHT * SNUG) / WHOLE;
  const leavesTwoThatFit = (piece) => startOf(piece) <= most && total - startOf(piece) <= most;
  const place = pieces.find((piece) => piece === firstOutput && leavesTwoThatFit(piece))
    ?? within.findLast((piece) => afterGap(piece) && startOf(piece) > share * 0.6)
    ?? within.at(-1) ?? pieces[0];
  return place && cutAt(part, place);
}

// Fills one slide from the front of the queue.
function fill(queue, heading) {
  const contents = element("div", "contents"), notes = element("aside", "notes");
  ruler.replaceChildren(contents);
  if (heading) contents.append(element("div", "part again", heading.firstElementChild.cloneNode(true)));
  let body = 0, isFull = false;
  while (queue.length) {
    const part = queue.shift();
    if (part.dataset.type === "notes") { notes.append(part); continue; }
    if (isFull) { queue.unshift(part); break; }
    contents.append(part);
    if ("heading" in part.dataset) continue;
    // A few words of introduction stay with the cell that they introduce.
    const isAlone = body < FEW_WORDS;
    if (!fits(contents, isAlone ? WHOLE : SNUG)) {
      const rest = isAlone ? overflowOf(part, contents) : part;
      if (rest) queue.unshift(rest);
      if (rest === part) { part.remove(); giveBackIntroduction(contents, queue); break; }
      isFull = true;
    }
    body += part.offsetHeight;
    isFull ||= "question" in part.dataset; // the next cell would answer it
  }
  shrinkToFit(contents);
  if (!contents.querySelector("details.choice")) enlargeDrawings(contents);
  return element("section", "", element("div", "sheet", contents), notes);
}

function enlargeDrawings(contents) {
  const drawings = contents.querySelectorAll('.text > img[src^="data:image/svg"]');
  for (let tenths = 16; drawings.length && tenths >= 10; tenths--) {
    for (const each of drawings) each.style.zoom = tenths / 10;
    if (fits(contents, contents.style.zoom)) return;
  }
}

function giveBackIntroduction(contents, queue) {
  const parts = contents.querySelectorAll(".part:not(.again, [data-heading])");
  const last = contents.lastElementChild;
  const isShortText = last.querySelector(".text") && !last.querySelector("img") && last.offsetHeight < FEW_WORDS;
  if ("heading" in last.dataset || (isShortText && parts.length > 1)) {
    queue.unshift(last);
    last.remove();
  }
}

// A fragment appears on a key press, together with the cells after it.
function markFragments(slide) {
  let step = -1;
  for (const [index, part] of slide.querySelectorAll(".contents > .part:not(.again)").entries()) {
    if (index && part.dataset.type === "fragment" && "first" in part.dataset) step += 1;
    if (step < 0) continue;
    part.classList.add("fragment");
    part.dataset.fragmentIndex = step;
  }
}

function layOut() {
  const drafts = document.getElementById("drafts"), groups = [];
  document.body.append(ruler);
  for (const draft of drafts.children) {
    const queue = [...draft.children], heading = draft.querySelector(":scope > [data-heading]");
    const slides = [fill(queue, null)];
    while (queue.length) slides.push(fill(queue, heading));
    slides.forEach(markFragments);
    if ("below" in draft.dataset) groups.at(-1).push(...slides);
    else groups.push(...slides.map((slide) => [slide]));
  }
  const sections = groups.map((group) => (group.length > 1 ? element("section", "", ...group) : group[0]));
  document.querySelector(".slides").append(...sections);
  ruler.remove();
  drafts.remove();
}

function listen() {
  const deck = document.querySelector(".reveal");
  deck.addEventListener("click", (event) => {
    if (event.target.closest("a, button, details, video, audio, .progress") || `${getSelection()}`) return;
    if (Reveal.isOverview()) return;
    if (event.clientX < innerWidth / 4) Reveal.prev();
    else Reveal.next();
  });
  deck.addEventListener("toggle", ({ target }) => {
    const contents = target.closest(".contents");
    if (!contents?.offsetHeight) return;
    if (target.open && target.matches(".choice")) {
      for (const other of contents.querySelectorAll(".choice")) other.open = other === target;
    }
    shrinkToFit(contents);
  }, true);
}

addEventListener("load", async () => {
  await document.fonts.load('1em "Site Maths"').catch(() => {});
  layOut();
  listen();
  Reveal.initialize({
    width: WIDTH, height: HEIGHT, margin: 0.1, maxScale: 5, center: false,
    hash: true, slideNumber: "c/t", transition: "none",
    navigationMode: "linear", controlsTutorial: false, scrollActivationWidth: null,
    pdfSeparateFragments: false, plugins: [RevealNotes],
  });
});

async () => {
  const SLACK = 1.5; // pixels, for rounding
  const SMALLEST_TEXT = 9; // pixels
  const SMALLEST_IMAGE = 0.7; // of its own width, since it may hold text
  const NUMBER_OR_WORD = /-?\d+([.,]\d+)*(e[-+]?\d+)?(?!\w)|\w+/gi;
  const ROW_OF_NUMBERS = /^.*\d\S* {2,}[-+([]?\d.*$/gm;
  const PRINTED_ROW = /^.*\S {2,}\S.*$/gm;

  const isShown = element => element.checkVisibility({visibilityProperty: true});
  const sticksOut = (inner, outer) => inner.right > outer.right + SLACK || inner.left < outer.left - SLACK;

  function* boxFaults(area) {
    const edges = area.getBoundingClientRect();
    for (const element of [area, ...area.querySelectorAll(":not(svg *, option, mjx-container *, .jp-InternalAnchorLink)")].filter(isShown)) {
      const style = getComputedStyle(element), box = element.getBoundingClientRect();
      const words = element.alt ?? element.ariaLabel ?? element.innerText;
      if (element.tagName != "svg" && style.overflowX != "visible") {
        if (element.scrollWidth > element.clientWidth + SLACK) yield ["is wider than its box", words];
        if (element.scrollHeight > element.clientHeight + 2 * SLACK) yield ["is taller than its box", words];
      }
      if (box.width && sticksOut(box, edges)) yield ["runs off the edge", words];
      if (element.tagName == "IMG" && box.width < SMALLEST_IMAGE * (element.getAttribute("width") ?? element.naturalWidth))
        yield ["is shrunk too far", words];
    }
  }

  function* drawingFaults(area) {
    for (const shape of [...area.querySelectorAll("svg text, svg rect")].filter(isShown)) {
      const box = shape.getBoundingClientRect(), frame = shape.ownerSVGElement.getBoundingClientRect();
      if (sticksOut(box, frame) || box.bottom > frame.bottom + 2 * SLACK || box.top < frame.top - 2 * SLACK)
        yield ["has a part outside its frame", shape.ownerSVGElement.ariaLabel];
      const {a, b} = shape.getScreenCTM();
      if (shape.tagName == "text" && parseFloat(getComputedStyle(shape).fontSize) * Math.hypot(a, b) < SMALLEST_TEXT)
        yield ["is shrunk too far", shape.ownerSVGElement.ariaLabel];
    }
  }

  function isWrapped(node, match) {
    const range = new Range();
    range.setStart(node, match.index);
    range.setEnd(node, match.index + match[0].trimEnd().length);
    return new Set([...range.getClientRects()].filter(box => box.width).map(box => box.top)).size > 1;
  }

  function* textFaults(area) {
    const walker = document.createTreeWalker(area, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (!isShown(node.parentElement)) continue;
      for (const match of node.data.matchAll(NUMBER_OR_WORD))
        if (isWrapped(node, match)) yield [`wraps inside ${match[0]}`, node.data.slice(Math.max(0, match.index - 40))];
      if (node.parentElement.closest("pre"))
        for (const match of node.data.matchAll(node.parentElement.closest(".jp-RenderedText") ? PRINTED_ROW : ROW_OF_NUMBERS))
          if (isWrapped(node, match)) yield ["wraps inside a row of a table", match[0]];
    }
  }

  for (const details of document.querySelectorAll(".jp-Cell details")) details.open = true;
  await Promise.allSettled([...document.querySelectorAll(".jp-Cell img")].map(image => image.decode()));

  const faults = new Map(); // the first of each sort in a cell
  for (const cell of document.querySelectorAll(".jp-Cell")) {
    cell.style.contentVisibility = "visible"; // JupyterLab lays out only the cells on screen
    const name = (cell.querySelector(".jp-RenderedMarkdown, .cm-line")?.textContent ?? "").slice(0, 40);
    const found = [...cell.querySelectorAll(".jp-OutputArea-output, .jp-RenderedMarkdown")]
      .filter(isShown)
      .flatMap(area => [...boxFaults(area), ...drawingFaults(area), ...textFaults(area)]);
    if (cell.matches(".jp-mod-outputsScrolled")) found.push(["is in a scrolling box", "its output"]);
    for (const [fault, words] of found)
      if (!faults.has(name + fault))
        faults.set(name + fault, `In the cell "${name}", "${words?.trim().replace(/\s+/g, " ").slice(0, 70)}" ${fault}.`);
  }
  return [...faults.values()];
}

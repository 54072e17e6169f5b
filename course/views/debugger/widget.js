// Python draws everything. This sends it the clicks, and keeps the controls in step.
function render({ model, el }) {
  el.innerHTML = `${model.get("controls")}<div class="picture"></div>`;
  const picture = el.querySelector(".picture");
  let isWaiting = false;
  let nextAction = null; // a dragged slider sends only its latest place

  function send(action) {
    if (isWaiting) {
      nextAction = action;
      return;
    }
    isWaiting = true;
    el.style.cursor = "progress";
    model.send(action);
  }

  function draw() {
    const { html, inputs } = model.get("scene");
    picture.innerHTML = html;
    isWaiting = false;
    el.style.cursor = "";
    if (nextAction) {
      const action = nextAction;
      nextAction = null;
      send(action);
      return;
    }
    for (const input of el.querySelectorAll("input")) {
      [input.max, input.value] = inputs[input.name];
    }
  }

  el.addEventListener("click", (event) => {
    const target = event.target.closest("[data-action]");
    if (!target) return;
    const action = JSON.parse(target.dataset.action);
    if (target.tagName === "svg") {
      const box = target.getBoundingClientRect();
      action.push((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
    }
    // Unlike a slider's places, every click on a button counts.
    model.send(action);
  });
  el.addEventListener("input", ({ target }) => {
    if (target.value !== "") send(["set", target.name, Math.trunc(target.value)]);
  });
  // In a notebook, digits and arrows are shortcuts.
  el.addEventListener("keydown", (event) => {
    if (event.target.tagName === "INPUT" && event.key !== "Escape") event.stopPropagation();
  });
  model.on("change:scene", draw);
  draw();
}

export default { render };

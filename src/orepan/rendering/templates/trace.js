// Without a script, all steps are listed. This shows one at a time, beside the tree as it then stood.
for (const replay of document.querySelectorAll(".replay")) {
  const steps = [...replay.querySelectorAll("article")];
  const items = [...replay.querySelectorAll(".outline li")];
  const [tools, outline, slider, play] = [".tools", ".outline", "input", "[data-do=play]"].map((part) => replay.querySelector(part));
  let now = 0;
  let timer = null;

  const drawOutline = () => {
    const nodes = new Map(items.map((item) => [item.dataset.node, { item, parent: item.dataset.parent, open: false, answer: "" }]));
    for (const { dataset: step } of steps.slice(0, now + 1)) {
      const node = nodes.get(step.node);
      if (step.action === "split") Object.assign(node, { open: true, answer: node.item.dataset.unseen && ` … ${node.item.dataset.unseen}` });
      if (step.action === "stop" || step.action === "cut") Object.assign(node, { open: false, answer: `: ${step.answer}` });
      if (step.action !== "raise") continue;
      node.raised = true;
      for (const other of nodes.values()) {
        other.parent = other.parent === step.node ? "gone" : other.parent === step.child ? step.node : other.parent;
      }
    }
    const raisesAgain = steps.slice(now + 1).some((step) => step.dataset.action === "raise");
    for (const [id, node] of nodes) {
      const parent = nodes.get(node.parent);
      // A raised branch takes over its siblings' rows. Its counts are known only as they end up.
      node.moved = Boolean(parent?.raised || parent?.moved);
      const rows = !node.moved ? node.item.dataset.rows : raisesAgain ? "" : node.item.dataset.final;
      node.item.querySelector("span").textContent = rows && `(${rows})`;
      node.shown = id === "0" || Boolean(parent?.shown && parent.open);
      node.depth = parent ? parent.depth + 1 : 0;
      node.item.hidden = !node.shown;
      node.item.style.marginLeft = `${node.depth}em`;
      node.item.querySelector("b").textContent = node.answer;
      node.item.classList.toggle("now", id === steps[now].dataset.node);
    }
    outline.scrollTop = outline.querySelector(".now").offsetTop - outline.clientHeight / 2;
  };
  const stop = () => {
    clearInterval(timer);
    [timer, play.textContent] = [null, "Play"];
  };
  const go = (place) => {
    slider.value = now = Math.max(0, Math.min(steps.length - 1, place));
    steps.forEach((step, i) => (step.hidden = i !== now));
    drawOutline();
    if (now === steps.length - 1) stop();
  };
  const jump = (place) => {
    stop();
    go(place);
  };
  const actions = {
    first: () => jump(0),
    back: () => jump(now - 1),
    forward: () => jump(now + 1),
    last: () => jump(Infinity),
    play: () => {
      if (timer) return stop();
      [timer, play.textContent] = [setInterval(() => go(now + 1), 1500), "Pause"];
      go(now === steps.length - 1 ? 0 : now + 1);
    },
  };

  tools.addEventListener("click", (event) => actions[event.target.dataset.do]?.());
  slider.addEventListener("input", () => jump(Number(slider.value)));
  outline.addEventListener("click", (event) => {
    const id = event.target.closest("li")?.dataset.node;
    if (id) jump(steps.findIndex((step) => step.dataset.node === id));
  });
  document.addEventListener("keydown", (event) => {
    const action = actions[{ ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last", p: "play" }[event.key]];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest(".view")) return;
    event.preventDefault();
    action();
  });
  tools.hidden = outline.hidden = false;
  replay.classList.add("live");
  go(0);
}

// Folding needs no script. This adds panning, zooming and the buttons.
for (const figure of document.querySelectorAll("figure.tree")) {
  const view = figure.querySelector(".view");
  const canvas = figure.querySelector(".canvas");
  const READABLE = 0.93; // The text then has 12 px.
  let scale = 1;

  const zoom = (wanted, x = view.clientWidth / 2, y = view.clientHeight / 2) => {
    const next = Math.min(2.5, Math.max(0.1, wanted));
    const [left, top] = [(view.scrollLeft + x) / scale, (view.scrollTop + y) / scale];
    canvas.style.zoom = scale = next;
    view.scrollTo(left * scale - x, top * scale - y);
  };
  const showRoot = () => view.scrollTo(0, (view.scrollHeight - view.clientHeight) / 2);
  const fit = (least = 0.1) => {
    zoom(1);
    zoom(Math.max(least, 0.99 * Math.min(view.clientWidth / view.scrollWidth, view.clientHeight / view.scrollHeight)));
    showRoot();
  };
  const unfold = (open) => {
    canvas.querySelectorAll("details").forEach((node, i) => (node.open = open || i === 0));
    fit(READABLE);
  };
  const actions = {
    in: () => zoom(scale * 1.25),
    out: () => zoom(scale / 1.25),
    fit: () => fit(),
    unfold: () => unfold(true),
    fold: () => unfold(false),
  };

  const tools = figure.querySelector(".tools");
  tools.hidden = false;
  tools.addEventListener("click", (event) => actions[event.target.dataset.do]?.());
  view.addEventListener("keydown", (event) => actions[{ "+": "in", "=": "in", "-": "out", 0: "fit" }[event.key]]?.());
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const box = view.getBoundingClientRect();
    zoom(scale * Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  }, { passive: false });

  let dragged = 0;
  view.addEventListener("pointerdown", () => (dragged = 0));
  view.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged += Math.hypot(event.movementX, event.movementY);
    view.scrollBy(-event.movementX, -event.movementY);
  });
  view.addEventListener("click", (event) => event.detail && dragged > 5 && event.preventDefault());

  // Start with as many levels as fit at a readable size.
  const depthOf = (node) => Number(node.dataset.depth);
  const open = [...canvas.querySelectorAll("details[open]")];
  zoom(READABLE);
  for (let depth = Math.max(...open.map(depthOf)); depth > 1; depth--) {
    if (view.scrollWidth <= view.clientWidth && view.scrollHeight <= view.clientHeight) break;
    open.filter((node) => depthOf(node) === depth && !node.closest("li").querySelector(".chosen")).forEach((node) => (node.open = false));
  }
  fit(READABLE);
  const chosen = canvas.querySelector(".chosen")?.getBoundingClientRect();
  const frame = view.getBoundingClientRect();
  if (chosen) view.scrollBy(chosen.x + chosen.width / 2 - frame.x - frame.width / 2, chosen.y + chosen.height / 2 - frame.y - frame.height / 2);
}

// The points live here. Each change is sent to the server, of which only the newest answer is waited for.
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const [methods, shape, brush, outcome] = ["#methods", "#shape", "#brush", "#outcome"].map((id) => document.querySelector(id));
const colours = [...brush.querySelectorAll("label[class^=c]")].map((label) => getComputedStyle(label).backgroundColor);
const SIZE = canvas.width;
let points = JSON.parse(canvas.dataset.points);
let result = { regions: "", kept: null };
let cursor = null;
let [sending, stale] = [false, false];
// This tab saves under a name of its own. Points that replace a drawing get a new one, so that the drawing stays.
let name = null;
let saving = false;
const waiting = new Map(); // what is not yet saved, by name
const earlier = []; // the points and the shape before each stroke or replacement
const UNSAVED = "The workbench does not answer, so your latest points are not saved. Keep this tab open, start the workbench again, and open the address that it prints: they are then saved.";

function dot([x, y, label], radius, alpha, outline) {
  pen.beginPath();
  pen.arc(x * SIZE, (1 - y) * SIZE, radius, 0, 7);
  Object.assign(pen, { globalAlpha: alpha, fillStyle: colours[label], strokeStyle: getComputedStyle(canvas).color, lineWidth: 3 });
  if (label >= 0) pen.fill();
  if (outline) pen.stroke();
}

function draw() {
  pen.clearRect(0, 0, SIZE, SIZE);
  if (result.regions) {
    const cells = new OffscreenCanvas(result.side, result.side);
    const paint = cells.getContext("2d");
    [...result.regions].forEach((label, i) => {
      paint.fillStyle = colours[label];
      paint.fillRect(i % result.side, result.side - 1 - Math.floor(i / result.side), 1, 1);
    });
    pen.globalAlpha = 0.24;
    pen.drawImage(cells, 0, 0, SIZE, SIZE);
  }
  for (const point of points) dot(point, result.kept ? 6 : 8, result.kept ? 0.45 : 1);
  for (const point of result.kept ?? []) dot(point, 11, 1, true);
  if (cursor) dot([...cursor, -1], 24, 1, true);
}

function describe() {
  if (!result.regions) return "Draw points of two classes or more.";
  const kept = result.kept ? `${result.kept.length} of ${points.length} points kept (outlined)` : `${points.length} points`;
  const size = result.size === null ? "" : `, with ${result.size.toLocaleString("en")} ${result.parts}`;
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const unseen = result.held_out === null ? "" : ` Trained without a quarter of them, it gets ${percent(result.held_out)} of those right.`;
  return `${kept}. The classifier gets ${percent(result.accuracy)} of them right${size}.${unseen}`;
}

function asForm() {
  const body = new URLSearchParams(new FormData(methods));
  body.set("points", JSON.stringify(points));
  return body;
}

async function save() {
  if (saving) return;
  saving = true;
  for (const [own, body] of waiting) {
    const reply = await ask("/playground/save", { method: "POST", body, ifGone: UNSAVED });
    if (!reply) break;
    if (body.has("list")) document.querySelector("#drawings").innerHTML = await reply.text();
    if (waiting.get(own) === body) waiting.delete(own);
    if (message.textContent === UNSAVED) message.replaceChildren();
  }
  saving = false;
  if (waiting.size) setTimeout(save, message.textContent ? 2000 : 0);
  else history.replaceState(null, "", `?drawing=${name}`);
}

// Saving never waits for a fit.
function change() {
  const body = asForm();
  if (!name || waiting.get(name)?.has("list")) body.set("list", "yes");
  body.set("drawing", (name ??= newName()));
  new FormData(shape).forEach((value, key) => body.set(`shape.${key}`, value));
  waiting.set(name, body);
  save();
  update();
}

function remember() {
  earlier.push({ points: [...points], values: [...shape.elements].filter((own) => own.name).map((own) => [own, own.dataset.was]) });
  document.querySelector("#back").disabled = false;
}

function showShape() {
  for (const own of [...shape.elements].filter((field) => field.name)) {
    own.dataset.was = own.value;
    own.closest("label").querySelector("output")?.replaceChildren(own.value);
  }
}

function replacePoints(others) {
  if (!shape.elements.name.dataset.was) name = null;
  points = others;
  showShape();
  change();
}

async function update() {
  draw();
  if ((stale = sending)) return;
  outcome.ariaBusy = sending = true;
  const reply = await ask("/playground/update", { method: "POST", body: asForm(), doing: "Fitting", ifGone: waiting.size ? UNSAVED : GONE });
  if (reply && !waiting.size) message.replaceChildren();
  result = reply ? await reply.json() : { regions: "", kept: null };
  outcome.textContent = reply ? describe() : "";
  sending = false;
  if (stale) return update();
  outcome.ariaBusy = false;
  draw();
}

function dab(x, y, scatter) {
  const label = Number(new FormData(brush).get("class"));
  const near = (value) => Math.round(1e4 * Math.min(1, Math.max(0, value + scatter * (Math.random() - Math.random())))) / 1e4;
  if (label < 0) points = points.filter((point) => Math.hypot(point[0] - x, point[1] - y) > 0.04);
  else if (points.length < Number(canvas.dataset.most)) points.push([near(x), near(y), label]);
  shape.elements.name.value = "";
  showShape();
  change();
}

function paint(event) {
  if (event.buttons !== 1) return;
  const box = canvas.getBoundingClientRect();
  cursor = null;
  if (event.type === "pointerdown") remember();
  dab((event.clientX - box.left) / box.width, 1 - (event.clientY - box.top) / box.height, event.type === "pointermove" ? 0.04 : 0);
}

canvas.addEventListener("pointerdown", paint);
canvas.addEventListener("pointermove", paint);
canvas.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1], " ": [0, 0] }[event.key];
  if (!move) return;
  event.preventDefault();
  cursor = (cursor ?? [0.5, 0.5]).map((value, k) => Math.min(1, Math.max(0, value + 0.04 * move[k])));
  if (event.key !== " ") return draw();
  remember();
  dab(...cursor, 0.01);
});
document.querySelector("#clear").addEventListener("click", () => {
  remember();
  shape.elements.name.value = "";
  replacePoints([]);
});
document.querySelector("#back").addEventListener("click", ({ target }) => {
  const before = earlier.pop();
  target.disabled = !earlier.length;
  for (const [own, value] of before.values) own.value = value;
  replacePoints(before.points);
});
window.addEventListener("beforeunload", (event) => waiting.size && message.textContent === UNSAVED && event.preventDefault());
// What is still waiting when the page is left is sent all the same.
window.addEventListener("pagehide", () => waiting.forEach((body) => navigator.sendBeacon("/playground/save", body)));

let asked = 0;
shape.addEventListener("input", async ({ target }) => {
  target.closest("label").querySelector("output")?.replaceChildren(target.value);
  shape.elements.name.value ||= shape.elements.name.options[1].value;
  const turn = ++asked;
  const drawn = await (await ask(`/playground/shape?${new URLSearchParams(new FormData(shape))}`))?.json();
  if (!drawn || turn !== asked) return;
  remember();
  replacePoints(drawn);
});
methods.addEventListener("input", ({ target }) => {
  if (target.dataset.notches) {
    const value = target.dataset.notches.split(" ")[target.value];
    methods.elements[target.dataset.name].value = value;
    target.ariaValueText = target.closest("label").querySelector("output").textContent = value || "auto";
  }
  if (!target.matches("[hx-get]")) change();
});
methods.addEventListener("submit", (event) => event.preventDefault());
methods.addEventListener("htmx:afterSwap", change);
showShape();
update();

// What every screen shares: messages, the sign of work and its Cancel, downloads, uploads and filters.
const message = document.querySelector("#message");
const working = document.querySelector("#working");
const say = (text) => message.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: text }));
const GONE = "The workbench does not answer. Start it again, and open the address that it prints.";
const newName = () => crypto.randomUUID().replaceAll("-", "");

// The requests under way, by the names of their tasks. One that takes over a moment is shown, and can be cancelled.
const pending = new Map();
const MOMENT = 120; // ms
const opened = performance.now();
const seconds = (since) => (performance.now() - since > 2000 ? `${Math.round((performance.now() - since) / 1000)} s` : "");

function showWork() {
  const [oldest] = [...pending.values()].filter(({ since }) => performance.now() - since >= MOMENT);
  working.hidden = !oldest;
  working.querySelector("span").textContent = oldest ? `${oldest.doing} ${seconds(oldest.since)}` : "";
  for (const clock of document.querySelectorAll("[data-clock]")) clock.textContent = seconds(opened);
}

function begin(doing, abort) {
  const name = newName();
  pending.set(name, { doing: doing ?? "Working", since: performance.now(), abort });
  setTimeout(showWork, MOMENT + 1);
  return name;
}

function end(name) {
  pending.delete(name);
  showWork();
}

setInterval(showWork, 1000);
working.querySelector("button").addEventListener("click", () => {
  for (const [name, { abort }] of pending) abort ? abort() : fetch(`/tasks/${name}/cancel`, { method: "POST" });
});

// The reply, unless it was a refusal, which is then shown. Without `doing`, no work is shown.
async function ask(address, { doing, abort, ifGone = GONE, ...options } = {}) {
  const task = doing ? begin(doing, abort) : newName();
  try {
    const reply = await fetch(address, { ...options, headers: { "HX-Request": "true", "X-Task": task } });
    if (reply.headers.has("HX-Retarget")) message.innerHTML = await reply.text();
    else if (!reply.ok) say(await reply.text());
    else return reply;
  } catch (error) {
    say(error.name === "AbortError" ? "You cancelled it. Nothing was changed." : ifGone);
  } finally {
    end(task);
  }
  return null;
}

// A refusal appears on this page, and not in place of it.
async function download(address) {
  const reply = await ask(address, { doing: "Preparing the download" });
  if (!reply) return;
  const name = decodeURIComponent(reply.headers.get("Content-Disposition").split("''")[1]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await reply.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function upload(input, file) {
  const most = Number(document.body.dataset.mostBytes);
  if (!file) return;
  if (file.size > most) return say(`${file.name} is over the limit of ${most / 2 ** 30} GB. Take a sample of its rows.`);
  const query = new URLSearchParams(`${input.dataset.upload}&name=${encodeURIComponent(file.name)}`);
  if (query.has("score")) new FormData(input.form).forEach((value, key) => query.set(key, value));
  const stopper = new AbortController();
  const sending = { method: "POST", body: file, signal: stopper.signal, abort: () => stopper.abort() };
  const reply = await ask(`/files?${query}`, { ...sending, doing: `Adding ${file.name}` });
  input.value = "";
  if (!reply) return;
  if (!query.has("aside")) return location.assign(reply.headers.get("HX-Redirect"));
  // The form stays as it is filled in, with the new file chosen.
  const form = new URLSearchParams(new FormData(input.form));
  form.set("added", await reply.text());
  htmx.ajax("GET", `/prepare/form?${form}`, "#settings");
}

document.addEventListener("change", ({ target }) => target.matches("[data-upload]") && upload(target, target.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const input = event.target.closest("[data-drop]")?.querySelector("input") ?? document.querySelector("[data-upload]");
  if (input) upload(input, event.dataTransfer.files[0]);
});
document.addEventListener("click", (event) => {
  if (event.target.closest("#message")) message.replaceChildren();
  const link = event.target.closest("a[data-download]");
  if (!link) return;
  event.preventDefault();
  download(link.href);
});
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-download]")) return;
  event.preventDefault();
  download(`${event.target.action}?${new URLSearchParams(new FormData(event.target, event.submitter))}`);
});
document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-filter]")) return;
  const sought = target.value.trim().toLowerCase();
  for (const item of target.nextElementSibling.querySelectorAll("[data-item]")) item.hidden = !item.dataset.item.toLowerCase().includes(sought);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") message.replaceChildren();
  if (event.key === "Enter" && event.target.matches("[data-filter]")) event.preventDefault(); // It would send the form.
});

document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  if (target.closest("[data-quiet]")) return;
  message.replaceChildren();
  const task = begin(target.closest("[data-working]")?.dataset.working);
  detail.xhr.setRequestHeader("X-Task", task);
  detail.xhr.addEventListener("loadend", () => end(task));
});
// A list whose change brings a new page has the focus there too, so that the arrow keys go on working.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  const list = document.activeElement;
  if (detail.xhr.getResponseHeader("HX-Redirect") && list.matches("select")) sessionStorage.focused = list.name;
});
if (sessionStorage.focused && !document.querySelector("[data-part=waiting]")) {
  document.getElementsByName(sessionStorage.focused)[0]?.focus();
  delete sessionStorage.focused;
}
document.addEventListener("htmx:responseError", ({ detail }) => say(detail.xhr.responseText));
document.addEventListener("htmx:sendError", () => say(`${GONE} What you did before this is kept.`));
document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "answer" && target.scrollIntoView({ block: "nearest" }));

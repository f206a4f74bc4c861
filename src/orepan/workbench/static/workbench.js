// What every screen shares: messages, the sign of work, and uploads.
const message = document.querySelector("#message");
const say = (text) => message.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: text }));
const GONE = "The workbench does not answer. Start it again with `orepan serve`, and open the address that it prints. Your work is kept.";

// The reply, unless it was a refusal, which is then shown.
async function ask(address, options = {}) {
  try {
    const reply = await fetch(address, { ...options, headers: { "HX-Request": "true" } });
    if (reply.headers.has("HX-Retarget")) message.innerHTML = await reply.text();
    else if (!reply.ok) say(await reply.text());
    else return reply;
  } catch {
    say(GONE);
  }
  return null;
}

async function upload(input, file) {
  const most = Number(document.body.dataset.mostBytes);
  if (!file) return;
  if (file.size > most) return say(`${file.name} is over the limit of ${most / 2 ** 30} GB. Reduce it on the command line first.`);
  document.body.classList.add("busy");
  const reply = await ask(`/files?name=${encodeURIComponent(file.name)}&${input.dataset.upload}`, { method: "POST", body: file });
  document.body.classList.remove("busy");
  input.value = "";
  if (reply) location.assign(reply.headers.get("HX-Redirect") ?? location.href);
}

document.addEventListener("change", ({ target }) => target.matches("[data-upload]") && upload(target, target.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const input = event.target.closest("[data-drop]")?.querySelector("input") ?? document.querySelector("[data-upload]");
  if (input) upload(input, event.dataTransfer.files[0]);
});
document.addEventListener("click", ({ target }) => target.closest("#message") && message.replaceChildren());
document.addEventListener("keydown", ({ key }) => key === "Escape" && message.replaceChildren());

document.addEventListener("htmx:beforeRequest", ({ target }) => {
  if (target.closest("[data-quiet]")) return;
  message.replaceChildren();
  document.body.classList.add("busy");
});
document.addEventListener("htmx:beforeOnLoad", () => document.body.classList.remove("busy"));
document.addEventListener("htmx:responseError", ({ detail }) => say(detail.xhr.responseText));
document.addEventListener("htmx:sendError", () => {
  document.body.classList.remove("busy");
  say(GONE);
});
document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "answer" && target.scrollIntoView({ block: "nearest" }));

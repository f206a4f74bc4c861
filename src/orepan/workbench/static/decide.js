// The cost moves the cut-off to the cheapest one. The slider moves it anywhere. Only the newest answer is waited for.
const decision = document.querySelector("#decision");
const slider = document.querySelector("#slider");
const shown = document.querySelector("#outcome-of-decision");
let [asking, changed] = [false, false];

async function refresh() {
  if ((changed = asking)) return;
  asking = true;
  const reply = await ask(`${decision.dataset.source}?${new URLSearchParams(new FormData(decision))}`, { doing: "Counting" });
  if (reply) {
    message.replaceChildren();
    shown.innerHTML = await reply.text();
    htmx.process(shown);
  }
  asking = false;
  if (changed) refresh();
}

decision.addEventListener("input", ({ target }) => {
  const { cost, cutoff } = decision.elements;
  if (!cost.checkValidity()) return;
  if (target === cost) slider.value = cutoff.value = 100 / (1 + cost.valueAsNumber);
  if (target === slider) cutoff.value = slider.value;
  slider.ariaValueText = decision.querySelector("output").textContent = `${Number(Number(cutoff.value).toPrecision(3))}%`;
  refresh();
});

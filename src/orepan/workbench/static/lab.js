// A click on a box chooses its node. A second click folds it.
const chosen = () => document.querySelector("#node")?.dataset.chosen;
const mark = () => {
  for (const item of document.querySelectorAll(".lab li[data-node]")) {
    item.querySelector(".card").classList.toggle("chosen", item.dataset.node === chosen());
  }
};

for (const card of document.querySelectorAll(".lab .card")) {
  const node = card.closest("li").dataset.node;
  const choose = (event) => {
    if (node === chosen()) return;
    if (card.parentElement.open) event.preventDefault();
    htmx.ajax("GET", `/lab/node?node=${node}`, { target: "#node", swap: "outerHTML" });
  };
  card.addEventListener("click", choose);
  if (!card.matches("summary")) {
    Object.assign(card, { tabIndex: 0, role: "button" });
    card.addEventListener("keydown", (event) => event.key === "Enter" && choose(event));
  }
}
document.addEventListener("htmx:afterSettle", mark);

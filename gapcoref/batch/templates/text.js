// Choosing an entity, in the list or in the text, lights its mentions. The arrows, or n and p, step through them.

let chosen = null;

function clear() {
  if (!chosen) return;
  for (const mark of chosen.marks) mark.classList.remove("chosen", "current");
  chosen.section.classList.remove("choosing");
  chosen.section.querySelector("nav").hidden = true;
  chosen.button.setAttribute("aria-pressed", "false");
  chosen = null;
}

function choose(clicked) {
  const section = clicked.closest("section");
  const own = `[data-entity="${clicked.dataset.entity}"]`;
  const marks = [...section.querySelectorAll(`mark${own}`)];
  const button = section.querySelector(`button${own}`);
  const isAgain = chosen?.button === button && (clicked === button || clicked === marks[chosen.at]);
  clear();
  if (isAgain) return;
  chosen = { section, marks, button, at: Math.max(0, marks.indexOf(clicked)) };
  for (const mark of marks) mark.classList.add("chosen");
  section.classList.add("choosing");
  section.querySelector("nav").hidden = false;
  button.setAttribute("aria-pressed", "true");
  if (clicked !== button) button.scrollIntoView({ block: "nearest" });
  step(0);
}

function step(by) {
  const { section, marks } = chosen;
  marks[chosen.at].classList.remove("current");
  chosen.at = (chosen.at + by + marks.length) % marks.length;
  const mark = marks[chosen.at];
  mark.classList.add("current");
  section.querySelector("output").textContent = `${chosen.at + 1} of ${marks.length}`;
  // On a narrow screen the list covers the foot of the text.
  const { top, bottom } = mark.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight * (innerWidth > 800 ? 1 : 0.65)) mark.scrollIntoView({ block: "center" });
}

addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-entity], [data-step]");
  if (clicked?.dataset.step) step(Number(clicked.dataset.step));
  else if (clicked) choose(clicked);
});

addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (!chosen || ctrlKey || metaKey || target.matches("input")) return;
  if (key === "Escape") clear();
  if (key === "n" || key === "p") step(key === "n" ? 1 : -1);
});

addEventListener("input", ({ target }) => {
  const wanted = ` ${target.value.trim().toLowerCase()}`;
  for (const item of target.closest("aside").querySelectorAll("li")) {
    item.hidden = !item.textContent.toLowerCase().replace(/\s+/g, " ").includes(wanted);
  }
});

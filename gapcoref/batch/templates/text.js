// Choosing an entity lights its mentions or its quotations. The buttons, or n and p, step through them.
// The address names the chosen place, as in #text=1&entity=3&quote=2.

const PLACES = { mention: "mark", quote: "q[data-speaker]" };
const sections = [...document.querySelectorAll("section")];
let chosen = null;

function clear() {
  if (!chosen) return;
  for (const lit of chosen.section.querySelectorAll(".chosen")) lit.classList.remove("chosen", "current");
  chosen.section.classList.remove("choosing");
  chosen.section.querySelector("nav").hidden = true;
  chosen.button.setAttribute("aria-pressed", "false");
  chosen = null;
}

function leave() {
  clear();
  history.replaceState(null, "", location.href.split("#")[0]);
}

function choose(section, entity, kind) {
  const own = `[data-entity="${entity}"]`;
  const places = [...section.querySelectorAll(PLACES[kind] + own)];
  clear();
  if (!places.length) return;
  const button = section.querySelector(`button${kind === "quote" ? ".quotes" : ""}${own}`);
  chosen = { section, entity, kind, places, button, at: 0 };
  for (const lit of section.querySelectorAll(places[0].localName + own)) lit.classList.add("chosen");
  section.classList.add("choosing");
  section.querySelector("nav").hidden = false;
  button.setAttribute("aria-pressed", "true");
}

function show(at) {
  const { section, entity, kind, places } = chosen;
  places[chosen.at].classList.remove("current");
  chosen.at = (at + places.length) % places.length;
  const place = places[chosen.at];
  place.classList.add("current");
  makeTabStop(place);
  section.querySelector("output").textContent = `${chosen.at + 1} of ${places.length}`;
  // On a narrow screen the list covers the foot of the text.
  const { top, bottom } = place.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight * (innerWidth > 800 ? 1 : 0.65)) place.scrollIntoView({ block: "center" });
  history.replaceState(null, "", `#text=${sections.indexOf(section) + 1}&entity=${entity}&${kind}=${chosen.at + 1}`);
}

function activate(element) {
  if (chosen && [chosen.button, chosen.places[chosen.at]].includes(element)) return leave();
  choose(element.closest("section"), element.dataset.entity, element.matches("q, .quotes") ? "quote" : "mention");
  if (element !== chosen.button) chosen.button.scrollIntoView({ block: "nearest" });
  // A later paragraph of a speech belongs to the quotation that began before it.
  const follows = (place) => element.compareDocumentPosition(place) & Node.DOCUMENT_POSITION_FOLLOWING;
  show(element === chosen.button ? 0 : chosen.places.findLastIndex((place) => !follows(place)));
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const number = (name) => Math.max(1, parseInt(address.get(name)) || 1);
  const [section, kind] = [sections[number("text") - 1], address.has("quote") ? "quote" : "mention"];
  clear();
  if (section && address.has("entity")) choose(section, number("entity"), kind);
  if (!chosen) return;
  chosen.button.scrollIntoView({ block: "nearest" });
  show(Math.min(number(kind), chosen.places.length) - 1);
}

// A novel has too many mentions for Tab, so each text has one stop, which the arrow keys move.
function makeTabStop(place) {
  const old = place.closest("article").querySelector('[tabindex="0"]');
  if (old) old.tabIndex = -1;
  place.tabIndex = 0;
}

function moveFocus(from, by) {
  const places = [...from.closest("article").querySelectorAll(Object.values(PLACES).join())];
  const place = places[places.indexOf(from) + by] ?? from;
  makeTabStop(place);
  place.focus();
}

addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-entity], [data-step]");
  if (clicked?.dataset.step) show(chosen.at + Number(clicked.dataset.step));
  else if (clicked && (clicked.matches("button") || getSelection().isCollapsed)) activate(clicked);
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input")) return;
  const isInText = target.matches("mark, q");
  if (isInText && (key === "ArrowRight" || key === "ArrowLeft")) moveFocus(target, key === "ArrowRight" ? 1 : -1);
  else if (isInText && (key === "Enter" || key === " ")) activate(target);
  else if (chosen && key === "Escape") leave();
  else if (chosen && (key === "n" || key === "p")) {
    show(chosen.at + (key === "n" ? 1 : -1));
    chosen.places[chosen.at].focus({ preventScroll: true });
  } else return;
  event.preventDefault();
});

addEventListener("input", ({ target }) => {
  const words = (text) => ` ${text.toLowerCase().replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim()}`;
  for (const item of target.closest("aside").querySelectorAll("li")) {
    item.hidden = !words(item.dataset.names).includes(words(target.value));
  }
});

for (const section of sections) {
  const first = section.querySelector("mark");
  if (first) makeTabStop(first);
}
addEventListener("hashchange", followAddress);
followAddress();

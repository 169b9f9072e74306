// Draws the tab that the address names.

const notice = document.querySelector(".notice");
const tabs = [...document.querySelectorAll('[role="tab"]')];
const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));
let cards;

// A tab's data is parsed when it is first opened, so a large report opens as fast as a small one.
function setUpCards(panel) {
  const source = panel.querySelector("script");
  if (!source) return {};
  const data = JSON.parse(source.textContent);
  source.remove();
  const view = data.documents ? quoteExamples(data) : rowExamples(data);
  const viewer = panel.querySelector(".documents");
  return {
    examples: setUpExamples(panel.querySelector(".examples"), data, view),
    ...(viewer && { documents: setUpDocuments(viewer, data) }),
  };
}

function draw() {
  notice.replaceChildren();
  const chosen = named("tab", (name) => tabs.find((tab) => tab.dataset.name === name)) ?? tabs[0];
  place.tab = chosen.dataset.name;
  for (const tab of tabs) {
    panelOf(tab).hidden = tab !== chosen;
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
  }
  cards = chosen.cards ??= setUpCards(panelOf(chosen));
  for (const card of Object.values(cards)) card.draw();
  // After a reload the list may begin on another page, so an example is found by its name and not by its old spot.
  history.scrollRestoration = place.example ? "manual" : "auto";
}

// Brings the card that was last used into view. After Back or a reload the browser may then restore the very spot.
function arrive() {
  const name = place.in || (place.example && "examples") || (place.mention && "documents");
  if (Object.hasOwn(cards, name)) cards[name].arrive();
}

tabs.forEach((tab, index) => {
  tab.addEventListener("click", () => jump({ tab: tab.dataset.name }));
  tab.addEventListener("keydown", (event) => {
    const target = { ArrowRight: index + 1, ArrowLeft: index - 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = tabs.at(target % tabs.length);
    next.click();
    next.focus();
  });
});
followAddress();

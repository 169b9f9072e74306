// The address holds all that the reader has chosen. Controls change it, and the page is drawn from it.

let place = {};
let keyIsHeld = false;
const placeInTab = new Map();

function addressOf(choices) {
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value));
  return `#${String(query).replace(/%3A|%2F/g, decodeURIComponent)}`;
}

function saveAddress() {
  // Browsers stop taking addresses that change as fast as a held key repeats.
  if (!keyIsHeld) history.replaceState(null, "", addressOf(place));
}

// A small step, which Back passes over.
function go(changes) {
  place = { ...place, ...changes };
  draw();
  saveAddress();
}

// A step that Back undoes. Each tab keeps its own choices.
function jump(changes) {
  const before = addressOf(place);
  placeInTab.set(place.tab, place);
  place = { ...placeInTab.get(changes.tab ?? place.tab), ...changes };
  if (addressOf(place) !== before) history.pushState(null, "", addressOf(place));
  draw();
}

// A real link, so it can be copied or opened in a new window. `from` is where Back returns to.
function link(label, target, from = {}) {
  return leadTo(element("a", "", label), target, from);
}

function leadTo(anchor, target, from = {}) {
  anchor.href = addressOf({ tab: place.tab, ...target });
  anchor.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(from);
    jump(target);
    arrive();
  });
  return anchor;
}

// What the address names under `key`. A link may come from another report, so the reader is told if it is not here.
function named(key, find) {
  if (!place[key]) return undefined;
  const found = find(place[key]);
  if (!found) {
    notice.append(`The address names the ${key} “${place[key]}”, which is not in this report. `);
    delete place[key];
  }
  return found;
}

function followAddress() {
  placeInTab.set(place.tab, place);
  place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  draw();
  arrive();
}

addEventListener("popstate", followAddress);
addEventListener("keydown", ({ repeat }) => (keyIsHeld = repeat), { capture: true });
addEventListener("keyup", () => {
  if (!keyIsHeld) return;
  keyIsHeld = false;
  saveAddress();
});

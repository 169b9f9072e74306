"use strict";

// Users' text only ever enters the page through here, as text nodes.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

function table(header, rows) {
  const cell = (tag, scope, content) => Object.assign(element(tag, "", content), scope && { scope });
  const line = ([name, ...rest]) => element("tr", "", cell("th", "row", name), ...rest.map((it) => cell("td", "", it)));
  const head = element("tr", "", ...header.map((name) => cell("th", "col", name)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...rows.map(line)));
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator, item] : [item]));

// One option of a choice: its name, and its probability as a bar and a figure.
function choiceRow(label, probability) {
  if (probability === undefined) return element("div", "choice bare", label);
  const fill = element("span");
  fill.style.width = percent(probability);
  return element("div", "choice", label, element("span", "track", fill), element("span", "", percent(probability)));
}

function verdict(text, isWrong) {
  return element("span", isWrong ? "verdict wrong" : "verdict", text);
}

// A word shaded by its share of attention, where `most` is the largest share.
function shaded(weight, most, ...children) {
  const word = element("span", "attended", ...children);
  word.style.setProperty("--weight", weight / most || 0);
  word.title = `${percent(weight)} of the attention`;
  return word;
}

function wordsOf(doc, first, last) {
  let text = "";
  for (let at = Math.max(first, 0); at <= Math.min(last, doc.words.length - 1); at++) {
    text += doc.words[at] + (at < last ? spaceAfter(doc, at) : "");
  }
  return text;
}

function spaceAfter(doc, word) {
  return doc.spaces[word] === "1" ? " " : "";
}

// Writes units `from` to `to` (exclusive) with `spans` ([start, end), longest first) as nested elements.
// Spans that cross cannot nest, so the inner one is closed and opened again.
function nest(parent, from, to, spans, { open, close, text, gap }) {
  const cuts = new Set([from, to]);
  for (const span of spans) for (const at of [span.start, span.end]) if (at > from && at < to) cuts.add(at);
  const edges = [...cuts].sort((a, b) => a - b);
  const stack = [];
  const top = () => stack.at(-1)?.node ?? parent;
  const push = (span) => stack.push({ span, node: top().appendChild(open(span)) });
  let next = 0;
  edges.slice(0, -1).forEach((start, index) => {
    const end = edges[index + 1];
    while (next < spans.length && spans[next].start <= start) push(spans[next++]);
    top().append(text(start, end));
    const outermost = stack.findIndex(({ span }) => span.end <= end);
    const closed = outermost < 0 ? [] : stack.splice(outermost);
    for (const { span, node } of closed) close?.(span, node);
    top().append(gap?.(end) ?? "");
    if (end < to) for (const { span } of closed) if (span.end > end) push(span);
  });
}

const longestFirst = (a, b) => a.start - b.start || b.end - a.end;

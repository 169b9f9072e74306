"use strict";

// Users' text only ever enters the page through here, as text nodes.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child) made.append(child);
  return made;
}

function linkButton(label, action) {
  const button = element("button", "link", label);
  button.type = "button";
  button.addEventListener("click", action);
  return button;
}

// One option of a choice: its name, and its probability as a bar and a figure.
function choiceRow(label, probability) {
  if (probability === undefined) return element("div", "choice", label);
  const fill = element("span");
  fill.style.width = `${100 * probability}%`;
  const figure = element("span", "", `${(100 * probability).toFixed(1)}%`);
  return element("div", "choice", label, element("span", "track", fill), figure);
}

function verdict(text, isWrong) {
  return element("span", isWrong ? "verdict wrong" : "verdict", text);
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

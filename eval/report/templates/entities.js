// Sets a document's gold and predicted entities against each other, and gives each mention its errors.

const SIDES = ["gold", "predicted"];
const letters = (n) => (n >= 26 ? letters(Math.floor(n / 26) - 1) : "") + String.fromCharCode(97 + (n % 26));
const mentionId = (side, span) => `${side}:${span.join("-")}`;
const sideOf = ({ kind }) => (kind.startsWith("missing") ? "gold" : "predicted");
const isEntityError = ({ kind }) => kind === "missing_entity" || kind === "extra_entity";
// An entity's first mention needs no link, so the link that failed is its second's.
const spanToOpen = (error) => (isEntityError(error) && error.related) || error.mention;
const isLinkError = ({ kind }) => kind === "conflated_entities" || kind === "divided_entity";

const isMoved = ({ twin, entity }) => twin && twin.entity.label !== entity.label;
const hasOwnEdges = ({ twin, span }) => !twin || String(twin.span) !== String(span);
const isWrong = (mention) => mention.errors.length > 0;

// `errors` are the document's own examples, so the viewer shows just what the list does.
function align(doc, errors) {
  const mentions = new Map();
  const [gold, predicted] = SIDES.map((side) =>
    doc[side].map((spans, index) => {
      const entity = { label: side === "gold" ? String(index + 1) : null, hue: index * 137.5 + 210 };
      entity.mentions = spans.map((span) => {
        const id = mentionId(side, span);
        return { id, side, entity, span, start: span[0], end: span[1] + 1, errors: [], nodes: [] };
      });
      for (const mention of entity.mentions) mentions.set(mention.id, mention);
      return entity;
    }),
  );
  const at = (side, span) => mentions.get(mentionId(side, span));

  // A mention's twin is the same span on the other side, or the span that it nearly is.
  const nearMisses = errors.filter(({ kind }) => kind === "span_error");
  const meant = new Map(nearMisses.map(({ mention, related }) => [String(mention), related]));
  for (const mention of predicted.flatMap((entity) => entity.mentions)) {
    mention.twin = at("gold", meant.get(String(mention.span)) ?? mention.span);
    if (mention.twin) mention.twin.twin = mention;
  }
  const groups = groupEntities(gold, predicted);
  for (const error of errors) for (const mention of mentionsIn(error, at)) mention.errors.push(error);
  return { mentions, at, groups };
}

// A group is what a reader chooses: a gold entity with the predicted ones that stand for it, or a spurious entity.
// The predicted entity that shares most with a gold one takes its number, and the others get letters.
function groupEntities(gold, predicted) {
  const overlaps = predicted.flatMap((entity) => {
    const sizes = new Map();
    for (const { twin } of entity.mentions) if (twin) sizes.set(twin.entity, 1 + (sizes.get(twin.entity) ?? 0));
    return [...sizes].map(([match, size]) => ({ entity, match, size }));
  });
  const taken = new Set();
  for (const { entity, match } of overlaps.sort((a, b) => b.size - a.size)) {
    entity.leader ??= match;
    if (entity.label || taken.has(match)) continue;
    taken.add(match);
    Object.assign(entity, { label: match.label, hue: match.hue, leader: match });
  }
  predicted.filter(({ label }) => !label).forEach((entity, n) => (entity.label = letters(n)));

  const groups = [];
  for (const entity of [...gold, ...predicted]) {
    entity.group = entity.leader?.group ?? { label: entity.label, mentions: [] };
    if (!entity.leader) groups.push(entity.group);
    // Twins in one group are listed once.
    entity.group.mentions.push(...entity.mentions.filter(({ twin }) => twin?.entity.group !== entity.group));
  }
  return groups;
}

// The mention that an error points at, and those that are wrong for the same reason.
function mentionsIn(error, at) {
  const mention = at(sideOf(error), error.mention);
  let found = [mention];
  if (isEntityError(error)) found = mention.entity.mentions;
  if (isLinkError(error)) {
    const piece = (end) => end.entity.mentions.filter(({ twin }) => twin && twin.entity === end.twin?.entity);
    found.push(...[mention, at("predicted", error.related)].flatMap(piece).filter(isMoved));
  }
  return new Set(found.flatMap((each) => (each.twin ? [each, each.twin] : [each])));
}

const differencesFirst = ({ mentions }) => mentions.toSorted((a, b) => isWrong(b) - isWrong(a) || longestFirst(a, b));

// One memory: as a row of the list, and in full with its commands and its lineage.
const SOURCES = grouped(DATA.memories, (memory) => (memory.replaced_by ? [memory.replaced_by] : []));
const RUNS_OF = grouped(
  DATA.runs.filter((run) => run.command !== "recall"),
  (run) => new Set([...run.added, ...run.changes.flatMap(({ before, after }) => [...before, ...after].map(({ id }) => id))]),
);

const ORIGINS = { followed: "followed", repository: "followed", learned: "learned", account: "account" };
const hasEnded = (memory) => memory.status === "active" && memory.expires < TODAY;
const badges = (memory) =>
  [memory.pinned && "pinned", ORIGINS[memory.origin], hasEnded(memory) && "ended", memory.status !== "active" && memory.status]
    .filter(Boolean)
    .map(badge);
const hasOwnTitle = ({ context, title = "", text }) =>
  Boolean(context) || !text.slice(0, 300).replace(/\s+/g, " ").includes(title.replace(/…$/, ""));
const opening = (memory) => (hasOwnTitle(memory) ? `${memory.title} — ` : "") + memory.text.slice(0, 240);
const summaryOf = (memory) => (hasOwnTitle(memory) && memory.summary === memory.title ? "" : memory.summary);

function memoryRow(memory, terms) {
  const heading = opening(memory);
  const second = passage(memory, heading, terms) || summaryOf(memory);
  const project = el("span.project", {}, el("bdi", {}, projectName(memory.project)));
  const about = prose("span.clip", [memory.date, ...(memory.tags ?? []).map((tag) => `#${tag}`)].filter(Boolean).join(" · "));
  return [
    found("div.clip", heading, terms),
    second && el("small.passage", {}, found("div.clip", second, terms)),
    el("small.meta", {}, dot(memory.kind), say(memory.kind), project, about, badges(memory)),
  ];
}

/** The latest successor at the top, and under each memory those that it took the place of. */
function lineage(memory, conditions) {
  const DEEPEST_INDENT = 6;
  let root = memory;
  for (const passed = new Set([root]); BY_ID.has(root.replaced_by) && !passed.has(BY_ID.get(root.replaced_by)); ) {
    passed.add((root = BY_ID.get(root.replaced_by)));
  }
  const depths = new Map();
  for (const stack = [[root, 0]]; stack.length; ) {
    const [member, depth] = stack.pop();
    if (depths.has(member)) continue;
    depths.set(member, depth);
    for (const source of SOURCES.get(member.id) ?? []) stack.push([source, depth + 1]);
  }
  const lost = root.replaced_by && !BY_ID.has(root.replaced_by);
  if (depths.size === 1 && !lost) return [];
  const relative = ([member, depth]) =>
    el(
      depth ? "a.relative.source" : "a.relative",
      {
        href: href("memories", member.id, conditions),
        "aria-current": member === memory,
        style: { marginLeft: `${1.4 * Math.min(depth, DEEPEST_INDENT)}rem` },
      },
      prose("div.clip", opening(member)),
      el("small.meta", {}, dot(member.kind), member.date, badge(member.status), member === memory && say("thisOne")),
    );
  const note = lost && el("p.quiet", {}, say("missing", root.replaced_by));
  return [el("h3", {}, say("lineage")), note, paged("div.lineage", [...depths], relative)];
}

/** Where a learned memory came from: the user's own words, or Claude's account of the conversation. */
function quotation({ origin, quote, source }, terms) {
  if (!quote && origin !== "account") return null;
  const whose = say(origin === "account" ? "claudesAccount" : "yourWords");
  const caption = el("figcaption", {}, whose, source && [" · ", found("span", source, terms)]);
  return el("figure.quotation", {}, quote && found("blockquote", quote, terms), caption);
}

/** `terms` are marked, and the links to other memories keep `conditions`. */
function memoryDetail(memory, terms, conditions) {
  const runLine = (run) =>
    el("a", { href: href("runs", run.id, { memory: memory.id }) }, el("span", {}, runName(run)), el("small", {}, minute(run.time)));
  const runs = RUNS_OF.get(memory.id);
  const findings = DATA.findings.filter(({ ids }) => ids.includes(memory.id));
  const commands = memoryCommands(memory);
  const quoted = quotation(memory, terms);
  const texts = { tags: memory.tags?.join(", "), keywords: memory.keywords?.join(", "), source: !quoted && memory.source };
  return [
    el("p.meta", {}, dot(memory.kind), say(memory.kind), el("code", {}, memory.id), badges(memory)),
    hasOwnTitle(memory) && found("h2", memory.title, terms),
    summaryOf(memory) && found("p.summary", memory.summary, terms),
    commands,
    commands && el("small.hint", {}, memory.followed && say("followedHint"), say("copyHint")),
    findings.length > 0 && paged("div.findings", findings, (finding) => findingView(finding, memory)),
    found("p.text", memory.text, terms),
    quoted,
    facts([
      ["date", memory.date],
      ["importance", `${memory.importance} / 10`],
      ["refs", `${memory.refs ?? 0}`],
      ["last_ref", memory.last_ref],
      ["expires", memory.expires],
      ["leaves", memory.leaves && `${memory.leaves} (${expiresIn(memory.leaves)})`],
      ["judged_by", say(memory.judged_by)],
      ["project", el("span", { title: memory.project }, projectName(memory.project))],
      ...Object.entries(texts).map(([word, text]) => [word, text && found("span", text, terms)]),
    ]),
    memory.cues && el("h3", {}, say("cues")),
    memory.cues && el("ul", {}, memory.cues.map((cue) => found("li", cue, terms))),
    ...lineage(memory, conditions),
    runs && el("h3", {}, say("runs")),
    runs && paged("div.lines", runs, runLine),
  ];
}

/** A finding, with links to the memories that it names, other than the one that is `shown`. */
function findingView({ code, message, ids }, shown) {
  const MOST_LINKS = 5;
  const others = ids.map((id) => BY_ID.get(id)).filter((memory) => memory && memory !== shown);
  const link = (memory) => el("a", { href: href("memories", memory.id) }, prose("div.clip", opening(memory)));
  return el("div.finding", {}, el("p", {}, badge(code), " ", prose("span", inLanguage(message))), others.slice(0, MOST_LINKS).map(link));
}

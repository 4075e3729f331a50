// One memory: as a row of the list, and in full with its commands and its lineage.
const SOURCES = grouped(DATA.memories, (memory) => (memory.replaced_by ? [memory.replaced_by] : []));
const RUNS_OF = grouped(
  DATA.runs.filter((run) => run.command !== "recall"),
  (run) => new Set([...run.added, ...run.changes.filter((change) => !change.path).flatMap(({ before, after }) => [...before, ...after].map(({ id }) => id))]),
);

const ORIGINS = { followed: "followed", repository: "followed", learned: "learned", account: "account" };
const hasEnded = (memory) => memory.status === "active" && memory.expires < TODAY;
const badges = (memory) =>
  [...["pinned", "muted", "finished"].filter((flag) => memory[flag]), ORIGINS[memory.origin], hasEnded(memory) && "ended"]
    .concat(memory.status !== "active" && memory.status)
    .filter(Boolean)
    .map(badge);
const hasOwnTitle = ({ context, title = "", text }) =>
  Boolean(context) || !text.slice(0, 300).replace(/\s+/g, " ").includes(title.replace(/…$/, ""));
const opening = (memory) => (hasOwnTitle(memory) ? `${memory.title} — ` : "") + plainText(memory).slice(0, 240);
const leavingDay = (memory) => `${leavesOn(memory)} (${expiresIn(memory.leaves)})`;
const summaryOf = (memory) => (hasOwnTitle(memory) && memory.summary === memory.title ? "" : memory.summary);

/** With `expiring`, the row says when it leaves, instead of when it came. */
function memoryRow(memory, terms, expiring) {
  const heading = opening(memory);
  const second = passage(memory, heading, terms) || summaryOf(memory);
  const owner = el("span.project", {}, el("bdi", {}, projectName(memory.project)));
  const when = expiring && memory.leaves ? leavingDay(memory) : memory.date;
  const about = prose("span.clip", [when, ...(memory.tags ?? []).map((tag) => `#${tag}`)].filter(Boolean).join(" · "));
  return [
    found("div.clip", heading, terms),
    second && el("small.passage", {}, found("div.clip", second, terms)),
    el("small.meta", {}, dot(memory.kind), say(memory.kind), owner, about, badges(memory)),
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

function triggerList(memory) {
  if (!memory.triggers) return el("p.quiet", {}, say("noTriggers"));
  const remove = (trigger) => memory.status === "active" && command("to_remove", "triggers", "--remove", trigger, ...idWords(memory));
  return el("div.triggers", {}, memory.triggers.map((trigger) => el("div", {}, prose("code.trigger", trigger), remove(trigger))));
}

/** `terms` are marked, and the links to other memories keep `conditions`. */
function memoryDetail(memory, terms, conditions) {
  const LONG_TEXT = 500; // characters, beyond which what follows the text may be out of sight
  const runLine = (run) =>
    el("a", { href: href("runs", run.id, { memory: memory.id }) }, el("span", {}, runName(run)), el("small", {}, minute(run.time)));
  const runs = RUNS_OF.get(memory.id);
  const findings = DATA.findings.filter(({ ids }) => ids.includes(memory.id));
  const commands = memoryCommands(memory);
  const quoted = quotation(memory, terms);
  const texts = { tags: memory.tags?.join(", "), keywords: memory.keywords?.join(", "), source: !quoted && memory.source };
  const [triggers, given] = ["triggers", "given"].map((word) => el("h3", {}, say(word)));
  const jump = (target, label) => target && el("button.link", { onclick: () => target.scrollIntoView() }, label, " ↓");
  const jumps = [
    jump(commands, say("commands")),
    jump(triggers, `${say("triggers")} (${memory.triggers?.length ?? 0})`),
    jump(given, `${say("given")} (${timesGiven(memory)})`),
  ];
  return [
    el("p.meta", {}, dot(memory.kind), say(memory.kind), el("code", {}, memory.id), badges(memory)),
    hasOwnTitle(memory) && found("h2", memory.title, terms),
    summaryOf(memory) && found("p.summary", memory.summary, terms),
    memory.text.length > LONG_TEXT && el("p.jumps", {}, jumps),
    memory.muted && el("small.hint", {}, say("mutedHint")),
    memory.finished && el("small.hint", {}, say("finishedHint")),
    findings.length > 0 && paged("div.findings", findings, (finding) => findingView(finding, memory)),
    ...noteText(memory, terms, conditions),
    quoted,
    commands,
    commands && el("small.hint", {}, memory.followed && say("followedHint"), say("copyHint")),
    facts([
      ["date", memory.date],
      ["importance", `${memory.importance} / 10`],
      ["refs", `${memory.refs ?? 0}`],
      ["last_ref", memory.refs ? memory.last_ref : say("never")], // until its first use, the store keeps the day it was saved there
      ["expires", memory.expires],
      ["leaves", memory.leaves && leavingDay(memory)],
      ["judged_by", say(memory.judged_by)],
      ["project", el("span", { title: memory.project }, projectName(memory.project))],
      ...Object.entries(texts).map(([word, text]) => [word, text && found("span", text, terms)]),
    ]),
    triggers,
    triggerList(memory),
    given,
    ...givenLines(memory),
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
  const others = ids.filter((id) => BY_ID.has(id) && id !== shown?.id);
  return el("div.finding", {}, el("p", {}, badge(code), " ", prose("span", inLanguage(message))), others.slice(0, MOST_LINKS).map(memoryLink));
}

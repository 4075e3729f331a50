// The log: what the hooks gave Claude, by day, by memory and one by one.
const MOMENTS = { start: "briefing", subagent: "briefing", prompt: "prompted", pick: "prompted", read: "atWork", failure: "atWork", action: "stopped" };
const MOMENT_GROUPS = [...new Set(Object.values(MOMENTS))];
const groupOf = (delivery) => MOMENTS[delivery.moment] ?? "atWork";
const isBriefing = (delivery) => groupOf(delivery) === "briefing";
const dayOf = (delivery) => delivery.time.slice(0, 10);

/** `id`, and the memories that have taken its place since. An edited file's note has a new id, and is the same note. */
function withSuccessors(id) {
  const ids = new Set([id]);
  for (const each of ids) if (BY_ID.get(each)?.replaced_by) ids.add(BY_ID.get(each).replaced_by);
  return [...ids];
}

const GIVEN = grouped(DATA.log, ({ ids }) => new Set(ids.flatMap(withSuccessors)));
const timesGiven = (memory) => GIVEN.get(memory.id)?.length ?? 0;
const deliveryInProject = (delivery) =>
  !project || delivery.project === project || delivery.ids.some(idInProject);
const momentName = (delivery) => el("span.meta", {}, dot(groupOf(delivery)), say(`moment_${delivery.moment}`));
const logNote = () => (DATA.status.week ? say("logKept", DATA.log_days) : say("logOff"));

function memoryLink(id) {
  const memory = BY_ID.get(id);
  return memory ? el("a", { href: href("memories", id) }, prose("div.clip", opening(memory))) : el("p.quiet", {}, say("missing", id));
}

function deliveryView(delivery) {
  const { time, session, ids, chars, about } = delivery;
  const where = [delivery.project && projectName(delivery.project), session && say("conversation", session.slice(0, 8)), say("characters", chars)];
  const header = el("header", {}, momentName(delivery), el("small", {}, [minute(time), ...where].filter(Boolean).join(" · ")));
  // A briefing has dozens of memories, which are drawn only when they are asked for.
  const ontoggle = ({ target }) => target.children.length === 1 && target.append(...ids.map(memoryLink));
  const folded = () => el("details", { ontoggle }, el("summary", {}, say("memoryCount", ids.length)));
  return el("div.delivery", {}, header, about && prose("p", about), isBriefing(delivery) ? ids.length > 0 && folded() : ids.map(memoryLink));
}

/** For the page of one memory: the latest times that it was given. Of briefings, which would hide the rest, only the last. */
function givenLines(memory) {
  const SHOWN = 5;
  const given = GIVEN.get(memory.id) ?? [];
  if (!given.length) return [el("p.quiet", {}, say("notGiven"), logNote())];
  const line = (delivery) =>
    el(
      "a",
      { href: href("log", "", { memory: memory.id, day: dayOf(delivery) }) },
      momentName(delivery),
      prose("span.clip.quiet", delivery.about ?? ""),
      el("small", {}, minute(delivery.time)),
    );
  const all = el("a.link", { href: href("log", "", { memory: memory.id }) }, say("seeAll", given.length));
  const lastBriefing = given.find(isBriefing);
  const shown = given.filter((delivery) => !isBriefing(delivery) || delivery === lastBriefing).slice(0, SHOWN);
  return [el("div.lines.given", {}, shown.map(line)), given.length > shown.length && all];
}

function logTotals(deliveries) {
  const briefings = deliveries.filter(isBriefing);
  const notes = (some) => sum(some.map(({ ids }) => ids.length));
  return {
    notesGiven: notes(deliveries) - notes(briefings),
    callsStopped: deliveries.filter(({ moment }) => moment === "action").length,
    briefings: briefings.length,
    tokens: sum(deliveries.map(({ tokens = 0 }) => tokens)),
  };
}

function logFigures(deliveries) {
  const figure = ([word, number]) => el("div", {}, el("b", {}, number.toLocaleString("en")), el("small", {}, say(word)));
  return el("div.figures", {}, Object.entries(logTotals(deliveries)).map(figure));
}

function logChart(deliveries, onDay) {
  const byDay = grouped(deliveries, (delivery) => [dayOf(delivery)]);
  const columns = Array.from({ length: DATA.log_days }, (_, index) => {
    const day = dayAt(index + 1 - DATA.log_days);
    const byGroup = grouped(byDay.get(day) ?? [], (delivery) => [groupOf(delivery)]);
    const parts = MOMENT_GROUPS.map((group) => [group, byGroup.get(group)?.length ?? 0]);
    const label = parts.filter(([, count]) => count).map(([group, count]) => `${say(group)} ${count}`).join(", ") || "0";
    return { from: day, to: day, parts, label, open: () => onDay(day) };
  });
  const legend = el("p.legend", {}, MOMENT_GROUPS.map((group) => el("span", {}, dot(group), say(group))));
  return [legend, barChart(say("givenByDay"), columns, (most) => most.toLocaleString("en"))];
}

/** Briefings are not counted, since each one gives the same memories. */
function mostGivenPanel(deliveries) {
  const SHOWN = 5;
  const byMemory = grouped(deliveries, (delivery) => (isBriefing(delivery) ? [] : delivery.ids.flatMap(withSuccessors)));
  const most = [...byMemory].filter(([id]) => BY_ID.get(id)?.status === "active").sort((a, b) => b[1].length - a[1].length);
  const line = ([id, given]) => [
    el("a", { href: href("memories", id) }, prose("span.clip", opening(BY_ID.get(id))), el("small", {}, say("times", given.length))),
    muteCommand(BY_ID.get(id)),
  ];
  return most.length > 0 && panel("oftenGiven", null, el("div.lines", {}, most.slice(0, SHOWN).map(line)));
}

function logView() {
  const node = el("div.overview");
  function reveal(_, { memory, day, moment }) {
    const narrow = (conditions) => (location.hash = href("log", "", { memory, day, moment, ...conditions }));
    const all = (memory ? (GIVEN.get(memory) ?? []) : DATA.log).filter(deliveryInProject);
    const shown = all.filter((delivery) => (!day || dayOf(delivery) === day) && (!moment || groupOf(delivery) === moment));
    const never = projectMemories().filter(STATES.neverGiven).length;
    const toNever = el("button.link", { onclick: () => browse({ status: "neverGiven" }) }, say("seeNeverGiven", never));
    const choices = [["", say("anyType")], ...MOMENT_GROUPS.map((group) => [group, say(group)])];
    const moments = switches(say("moment"), choices, moment ?? "", (chosen) => narrow({ moment: chosen }));
    const clear = (memory || day) && el("p.meta", {}, day, memory && memoryLink(memory), el("a.link", { href: href("log") }, say("clear")));
    const list = shown.length ? paged("div", shown, deliveryView) : el("p.quiet", {}, say("nothingGiven"));
    const wasOnSwitch = document.activeElement.closest(".switch");
    const chart = all.length > 0 && logChart(all, (chosen) => narrow({ day: chosen }));
    const parts = [
      !DATA.status.week && el("div.banner", {}, say("logOff"), command("to_start", "log", "--on")),
      panel("givenByDay", never > 0 && toNever, logFigures(all), chart, el("small", {}, say("logKept", DATA.log_days))),
      !memory && !day && mostGivenPanel(all),
      panel("deliveries", moments, clear, list),
    ];
    node.replaceChildren(...parts.filter(Boolean));
    if (wasOnSwitch) moments.querySelector("[aria-pressed=true]")?.focus();
    else if (day) clear.scrollIntoView({ block: "nearest" });
  }
  return { node, reveal };
}

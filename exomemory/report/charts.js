// Bar charts. Each column is a button, so the keyboard and screen readers reach what the pointer does.

/** `columns` are {from, to, parts: [[kind, amount]], label, open}, in order of time. */
function barChart(name, columns, format, note = "") {
  const TICKS = 5;
  const totalOf = (column) => sum(column.parts.map(([, amount]) => amount));
  const most = Math.max(...columns.map(totalOf));
  const current = columns.findIndex(({ from, to }) => from <= TODAY && TODAY <= to);
  const caption = el("figcaption", {}, note);
  const spacing = Math.ceil(columns.length / TICKS);

  const bars = columns.map((column, index) => {
    const label = `${column.from === column.to ? column.from : `${column.from} – ${column.to}`}: ${column.label}`;
    const tell = () => (caption.textContent = label);
    const tick = index === current ? say("today") : (index - current) % spacing === 0 && index > 1 && column.from;
    const parts = column.parts.filter(([, amount]) => amount);
    const attributes = { "aria-label": label, "aria-current": index === current ? "date" : null };
    return el(
      "button.bar",
      { ...attributes, tabindex: index === current ? 0 : -1, onfocus: tell, onpointerenter: tell, onclick: column.open },
      parts.map(([kind, amount]) => el("span", { "data-kind": kind, style: { height: `${(100 * amount) / most}%` } })),
      tick && el("small", {}, tick),
    );
  });

  const onkeydown = (event) => bars[stepped(event, bars.indexOf(event.target), bars.length, ["ArrowLeft", "ArrowRight"])]?.focus();
  const onpointerleave = () => (caption.textContent = note);
  const plot = el("div.plot", { role: "group", "aria-label": name, onkeydown, onpointerleave }, bars);
  return el("figure.chart", {}, el("small.peak", {}, format(most)), plot, caption);
}

const monthDay = (months, day) => {
  const [year, month] = TODAY.split("-").map(Number);
  return new Date(Date.UTC(year, month - 1 + months, day)).toISOString().slice(0, 10);
};
const SINCE_MONDAY = (new Date(TODAY).getUTCDay() + 6) % 7;
// How many periods are drawn before and after the present one, and the first and last day of the nth.
const SCALES = {
  days: { back: 41, ahead: 14, period: (n) => [dayAt(n), dayAt(n)] },
  weeks: { back: 38, ahead: 14, period: (n) => [dayAt(7 * n - SINCE_MONDAY), dayAt(7 * n - SINCE_MONDAY + 6)] },
  months: { back: 47, ahead: 4, period: (n) => [monthDay(n, 1), monthDay(n + 1, 0)] },
};

// A merged or shortened text is not an addition: its sources are counted, in the archive.
const addedOn = (memory) => (memory.derived ? undefined : memory.date);
const leavesOn = (memory) => memory.leaves && (memory.leaves < TODAY ? TODAY : memory.leaves);

function timeline(scale) {
  const { back, ahead, period } = SCALES[scale];
  const memories = projectMemories();
  let outside = memories.filter((memory) => !memory.derived).length;
  const columns = Array.from({ length: back + ahead + 1 }, (_, index) => {
    const [from, to] = period(index - back);
    const within = (day) => from <= day && day <= to;
    const added = memories.filter((memory) => within(addedOn(memory)));
    const leaving = memories.filter((memory) => within(leavesOn(memory)));
    outside -= added.length;
    const parts = KINDS.map((kind) => [kind, added.filter((memory) => memory.kind === kind).length]);
    const counts = [from <= TODAY && say("addedCount", added.length), to >= TODAY && say("expiringCount", leaving.length)];
    const open = () => browse({ status: "", from, to });
    return { from, to, parts: [...parts, ["leaving", leaving.length]], label: counts.filter(Boolean).join(", "), open };
  });
  return barChart(say("timeline"), columns, (most) => most.toLocaleString("en"), outside ? say("offChart", outside) : "");
}

/** The finest scale that shows nearly everything. */
function fittingScale() {
  const days = projectMemories().map(addedOn).filter(Boolean).sort();
  const early = days[Math.floor(days.length / 10)] ?? TODAY;
  return Object.keys(SCALES).find((scale) => SCALES[scale].period(-SCALES[scale].back)[0] <= early) ?? "months";
}

// The background judge's link to Claude Code. It holds one Python child, tells it what happens in the conversation,
// and passes its requests to the model. Every decision is the child's: see exomemory/background/relay.py.

import type { EngineInterface, ModelCompleteRequest, Register } from "claude-code";

type Engine = EngineInterface;
type Child = Awaited<ReturnType<Engine["process"]["open"]>>["token"];
type FromChild =
  | { type: "ask"; id: number; request: ModelCompleteRequest }
  | { type: "show"; text: string }
  | { type: "pick"; id: number; turn: number; text: string }
  | { type: "idle"; turn: number };

// How long a headless run may stay to let the child finish. An interactive one never waits.
const EXIT_GRACE_MS = 3000;

let child: Promise<Child | undefined> | undefined;
let sending: Promise<unknown> = Promise.resolve();
let isInteractive = false;
let turn = 0;
let picks: { id: number; text: string }[] = [];
let onIdle = () => {};

export const register: Register = (on) => {
  on("session.start", ($, e, next) => {
    isInteractive = e.isInteractive;
    start($);
    return next(e);
  });

  on("prompt.submit", async ($, e, next) => {
    const current = turn;
    const entered = await next(e);
    if (entered.drop === undefined) tell($, { type: "prompt", turn: current, text: e.text, origin: e.origin.kind });
    return entered;
  });

  // Picks wait here for Claude's next step. Appended any sooner, one could outlast its turn and open the next.
  on("classic.PostToolBatch", async ($, e, next) => {
    const result = await next(e);
    if (e.agent_id !== undefined || picks.length === 0) return result;
    const given = picks.splice(0);
    for (const { id } of given) tell($, { type: "given", id });
    return { ...result, additionalContext: [...(result.additionalContext ?? []), ...given.map(({ text }) => text)] };
  });

  on("turn.complete", ($, e, next) => {
    if (e.agentId !== undefined) return next(e);
    turn += 1;
    picks = [];
    if (child === undefined) {
      start($); // it died, or the user may have agreed in this turn
    } else {
      tell($, { type: "turn-end" });
      const idle = new Promise<void>((resolve) => {
        onIdle = resolve;
        $.clock.after(EXIT_GRACE_MS, resolve);
      });
      $.session.waitUntil(idle, { label: "exomemory" });
    }
    return next(e);
  });

  on("session.compact", ($, e, next) => {
    if (e.agentId === undefined && e.trigger !== "precompute") tell($, { type: "compact" });
    return next(e);
  });
};

// `from` is the first of the interpreters to try.
function start($: Engine, from = 0): void {
  const opening = open($, from).catch(() => undefined);
  child = opening.then((opened) => opened?.token);
  tell($, { type: "start" });
  void opening.then(async (opened) => {
    const code = opened && (await listen($, opened.token).catch(() => null));
    child = undefined;
    // The launcher always exits 0, so any other status means that this interpreter could not run it.
    if (opened && code) start($, opened.place + 1);
    else onIdle();
  });
}

async function open($: Engine, from: number): Promise<{ token: Child; place: number } | undefined> {
  const env = await $.process.hookEnv();
  const attended = isInteractive || env.CLAUDE_CODE_SESSION_ATTENDED === "1";
  const args = ["-E", `${$.plugin.root}/plugin/launcher.py`, "judge", attended ? "attended" : "headless"];
  const chosen = [await $.env.get("EXOMEMORY_PYTHON"), await $.env.get("EXOMEMORY_LAUNCHER")];
  for (const [place, python] of [...chosen, "python3", "python", "py"].entries()) {
    if (!python || place < from) continue;
    const opened = await $.process.open({ argv: [python, ...args], env }).catch(() => undefined);
    if (opened) return { token: opened.token, place };
  }
  return undefined;
}

// Resolves to the child's exit status.
async function listen($: Engine, token: Child): Promise<number | null> {
  let unfinished = "";
  try {
    while (true) {
      const piece = await $.process.read({ token });
      if ("exit" in piece) return piece.exit.code;
      if (!("text" in piece)) continue;
      if (piece.stream === "stderr") {
        $.ui.log(piece.text, { to: "debug" });
        continue;
      }
      const lines = (unfinished + piece.text).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("{")) receive($, token, JSON.parse(line));
    }
  } finally {
    await $.process.close({ token }).catch(() => {});
  }
}

function receive($: Engine, from: Child, message: FromChild): void {
  if (message.type === "ask") {
    void $.model
      .complete(message.request)
      .catch((error: unknown) => ({ isAnswered: false, reason: "refused", error: String(error) }))
      .then((result) => tell($, { type: "reply", id: message.id, result }, Promise.resolve(from)));
  } else if (message.type === "show") {
    $.ui.log(message.text);
  } else if (message.turn === turn) {
    if (message.type === "pick") picks.push(message);
    else onIdle();
  }
}

// Messages go in order, and no hook waits for one. A child that has gone loses them.
function tell($: Engine, message: object, to = child): void {
  const current = turn;
  sending = sending
    .then(async () => {
      const token = await to;
      if (token === undefined) return;
      const [session, usage] = await Promise.all([$.session.id(), $.session.usage()]);
      const whole = { session, turn: current, limits: usage.rateLimits, ...message };
      await $.process.send({ token, text: `${JSON.stringify(whole)}\n` });
    })
    .catch(() => {});
}

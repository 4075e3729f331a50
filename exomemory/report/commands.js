// The page can change nothing, so it gives the commands that do, ready to paste into a terminal.

const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A line, with a button that copies it. Where the clipboard is denied, the button selects it instead. */
function copyable(word, ...pieces) {
  const SHOWN_MS = 2000;
  const code = el("code", {}, pieces);
  const text = code.textContent;
  const label = el("span", { "aria-live": "polite" }, say("copy"));
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text);
      label.textContent = say("copied");
    } catch {
      getSelection().selectAllChildren(code);
      label.textContent = say("selected");
    }
    setTimeout(() => (label.textContent = say("copy")), SHOWN_MS);
  }
  return el("div.command", {}, el("small", {}, say(word)), code, el("button.link", { onclick, title: text }, label));
}

const program = () => el("span.program", { title: DATA.program }, el("bdi", {}, DATA.program));
const command = (word, ...parts) => copyable(word, program(), ` ${parts.map(shellWord).join(" ")}`);
// An imported id may start with a dash, and would be read as an option.
const idWords = ({ id }) => (id.startsWith("-") ? ["--", id] : [id]);
const commandOn = (memory, verb) => command(`to_${verb}`, verb, ...idWords(memory));
const commandList = (...commands) => commands.some(Boolean) && el("div.commands", {}, commands);

/** A followed memory's file. Its source may also name a line. */
const fileOf = (memory) => (memory.file ?? memory.source ?? "").replace(/:\d+$/, "");
const muteCommand = (memory) => commandOn(memory, memory.muted ? "unmute" : "mute");
// A pin does not outlast an end date.
const canPin = (memory) => memory.origin !== "repository" && !memory.expires;

function memoryCommands(memory) {
  const pin = memory.pinned ? commandOn(memory, "unpin") : canPin(memory) && commandOn(memory, "pin");
  if (memory.status !== "active") return commandList(!memory.followed && commandOn(memory, "restore"));
  if (memory.followed) return commandList(copyable("to_editFile", shellWord(fileOf(memory))), muteCommand(memory), pin);
  return commandList(commandOn(memory, "edit"), commandOn(memory, "forget"), muteCommand(memory), pin);
}

const proposalCommands = ({ id }) =>
  commandList(command("to_accept", "review", "--accept", id), command("to_reject", "review", "--reject", id));

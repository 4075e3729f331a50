// The page can change nothing, so it gives the commands that do, ready to paste into a terminal.

const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** `text`, with a button that copies it. Where the clipboard is denied, the button selects it instead. */
function copyable(word, text) {
  const SHOWN_MS = 2000;
  const code = el("code", {}, text);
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

const command = (word, ...parts) => copyable(word, [DATA.program, ...parts.map(shellWord)].join(" "));
// An imported id may start with a dash, and would be read as an option.
const commandOn = (memory, verb) => command(`to_${verb}`, verb, ...(memory.id.startsWith("-") ? ["--"] : []), memory.id);
const commandList = (...commands) => commands.some(Boolean) && el("div.commands", {}, commands);

/** A followed memory's file. Its source may also name a line. */
const fileOf = (memory) => (memory.source ?? "").replace(/:\d+$/, "");
const folderOf = (memory) => memory.followed && fileOf(memory).replace(/[\\/][^\\/]*$/, "");

function memoryCommands(memory) {
  const pin = memory.origin !== "repository" && commandOn(memory, memory.pinned ? "unpin" : "pin");
  if (memory.status !== "active") return commandList(!memory.followed && commandOn(memory, "restore"));
  if (memory.followed) return commandList(copyable("to_editFile", shellWord(fileOf(memory))), pin);
  return commandList(commandOn(memory, "edit"), commandOn(memory, "forget"), pin);
}

const proposalCommands = ({ id }) =>
  commandList(command("to_accept", "review", "--accept", id), command("to_reject", "review", "--reject", id));

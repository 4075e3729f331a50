# Picks the interpreter for a hook. Choosing here spares each prompt a second start of Python.
# The launcher always exits 0, so any other status means that this interpreter could not run it.

# Whether exomemory has found that no memory has a trigger, and no note has been written since.
no_triggers() {
    store=${EXOMEMORY_HOME:-$HOME/.local/share/exomemory}
    case $store in "~/"*) store=$HOME/${store#"~/"} ;; esac
    found=$store/.cache/no-triggers
    if [ ! -r "$found" ]; then
        [ -n "$EXOMEMORY_HOME$HOME" ] && [ "$OS" != Windows_NT ] && [ ! -e "$store" ]
        return
    fi
    unchanged "$store"/*/ "$store"/*/*.md || return
    while IFS= read -r source; do
        unchanged "$source" "$source"/*.md "$source"/*/*.md || return
    done <"$found"
}
unchanged() {
    for file; do
        [ ! "$file" -nt "$found" ] || return
    done
}
if [ "$1" = pre-tool ] || [ "$1" = file-read ] && no_triggers; then
    cat >/dev/null 2>&1 # left unread, a long event would break Claude Code's pipe
    exit 0
fi

installed=
[ -r "$CLAUDE_PLUGIN_DATA/python" ] && IFS= read -r installed <"$CLAUDE_PLUGIN_DATA/python"
for python in "$EXOMEMORY_PYTHON" "$installed" "$EXOMEMORY_LAUNCHER" python3 python py; do
    [ -n "$python" ] && command -v "$python" >/dev/null 2>&1 || continue
    # -E: a PYTHONPATH that points into the user's project must not supply modules.
    EXOMEMORY_STARTED_BY=$python "$python" -E "${0%hook.sh}launcher.py" hook "$1" && exit 0
done
if [ "$1" = session-start ]; then
    echo '{"systemMessage": "exomemory needs Python 3.11 or later, and no working python3, python or py is on the PATH."}'
fi
exit 0

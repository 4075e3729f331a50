"""Claude as a judge.

Start with `judge`, which both ways of reaching Claude share: `api_judge` calls an API through one of the `transports`,
and `mod_judge` asks through Claude Code's mod. `budget` limits what either may spend.
"""

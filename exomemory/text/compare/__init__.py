"""Text as the guard and the rules compare it: words, values and negations. Start at `words` or `specifics`."""

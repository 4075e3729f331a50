"""Text as the guard and the rules compare it: words, values and negations."""

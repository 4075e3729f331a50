"""The steps. Each holds its questions, reply schema, verdict, fallback, and the way from verdicts to changes."""

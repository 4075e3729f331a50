"""Pure steps from memories and verdicts to a Plan."""

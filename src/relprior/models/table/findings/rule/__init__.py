"""The rule that a model of a few conditions computes: its cases, a short formula, and a proof."""

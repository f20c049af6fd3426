"""The wearer's intents: reading them from words, amending them, and knowing how each stands."""

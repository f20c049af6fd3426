"""The controller that decides, for each event, which intents are due."""

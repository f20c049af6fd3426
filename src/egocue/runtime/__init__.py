"""The assistant, and the drivers around its step."""

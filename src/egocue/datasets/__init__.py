"""Data sets, the scenario bank, and the case folders that are made of them."""

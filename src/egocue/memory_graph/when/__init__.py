"""Times in everyday words: the moment of a reminder, its recurrence, and the hours in which something holds."""

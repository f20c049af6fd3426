"""Procedures: their versions, how they are learnt and found, and the journal of their runs."""

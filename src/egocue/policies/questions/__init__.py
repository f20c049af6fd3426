"""Answers the wearer's questions from memory, in words cut from the evidence."""

"""The stages of a decision: retriever, filter, gate and wording."""

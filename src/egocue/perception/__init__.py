"""Turns files into entries and events: histories, narrations and video."""

"""Watching in real time: a camera, a stream, or frames that a host program pushes."""

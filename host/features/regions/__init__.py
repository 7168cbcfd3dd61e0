"""Regions of interest in each frame, with their appearance and their motion."""

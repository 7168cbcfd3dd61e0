"""Oriented space-time energies, the low level of Action Bank."""

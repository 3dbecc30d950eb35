"""Peers that are Python libraries, a module each. What a module does on import is not timed."""

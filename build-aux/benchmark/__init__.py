"""Runs Penstock and its peers in turn on the same work. Start it with build-aux/bench."""

"""Servers, stand-ins and helpers that the scenarios and the benchmark share."""

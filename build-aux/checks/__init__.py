"""The suites behind build-aux/check. They use the standard library only."""

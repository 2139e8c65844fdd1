"""What scripts/race does once Weft is built. suites.py says what is measured."""

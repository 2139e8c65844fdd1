"""What scripts/race does once Weft is built. docs/performance.md describes the method."""

"""Speed, measured beside peers and baselines. docs/performance.md gives the method."""

"""Names the mistake behind a value that the judge has found wrong."""

"""Background work: the job table, and the two ways to run it."""

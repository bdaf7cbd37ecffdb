"""Analysis runs, corrections and dashboards."""

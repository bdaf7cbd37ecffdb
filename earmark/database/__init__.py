"""The database: its schema, and the SQLite backend (`base.py`)."""

"""A whole installation in one zip file, whatever its database and storage.

manifest.json        the migrations that the tables have, and the secret key
tables/NAME.jsonl    a line of column names, then lines that each hold many rows
files/NAME           everything in storage
"""

"""A whole installation in one zip file, whatever its database and storage.

manifest.json        the tables' migrations, the secret key, and the files not to restore
tables/NAME.jsonl    a line of column names, then lines that each hold many rows
files/NAME           everything in storage
"""

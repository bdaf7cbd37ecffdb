"""The one reader and the one writer of tables."""

from crowdtruth.tables.reading import Row, Table, column_name, read_table
from crowdtruth.tables.writing import Cell, csv_chunks, write_csv

__all__ = ["Cell", "Row", "Table", "column_name", "csv_chunks", "read_table", "write_csv"]

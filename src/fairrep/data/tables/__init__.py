"""Users' own files: CSV, TSV, Parquet and Excel, as people save them."""

"""Tables as people save them: CSV, Parquet, workbooks and DataFrames."""

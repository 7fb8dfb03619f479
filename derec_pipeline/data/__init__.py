"""Labelled claims become a dataset with evidence columns: read, retrieve, then write Parquet and a card."""

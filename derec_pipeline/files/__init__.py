"""Users' files: documents and claims in, results out."""

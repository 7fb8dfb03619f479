"""Documents from files and folders: a reader for each format."""

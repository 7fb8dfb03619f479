"""Publish a checkpoint, a dataset or an index. This is `derec push`, and takes its options."""

import sys

from derec_pipeline.cli import main

if __name__ == "__main__":
    sys.exit(main(["push", *sys.argv[1:]]))

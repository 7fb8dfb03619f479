"""Fine-tune a classifier. This is `derec train`, and takes its options. `accelerate launch` can start it."""

import sys

from derec_pipeline.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))

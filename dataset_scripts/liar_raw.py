"""Build LIAR-RAW with evidence columns. This is `derec dataset --benchmark liar-raw`, and takes its options."""

import sys

from derec_pipeline.cli import main

if __name__ == "__main__":
    sys.exit(main(["dataset", "--benchmark", "liar-raw", *sys.argv[1:]]))

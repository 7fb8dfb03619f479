"""Build RAWFC with evidence columns. This is `derec dataset --benchmark rawfc`, and takes its options."""

import sys

from derec_pipeline.cli import main

if __name__ == "__main__":
    sys.exit(main(["dataset", "--benchmark", "rawfc", *sys.argv[1:]]))

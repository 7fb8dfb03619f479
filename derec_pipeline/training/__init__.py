"""Fine-tune a classifier on a dataset with evidence columns, through Accelerate."""

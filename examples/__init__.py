"""Sample files for `citestream demo`, and programs that show how to use the pipeline."""

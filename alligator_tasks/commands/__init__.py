"""One module for each subcommand, with `add_arguments` and `main`. Its docstring is its help."""

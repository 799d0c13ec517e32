"""Read and write a plan's state file, changing only the lines that have to change."""

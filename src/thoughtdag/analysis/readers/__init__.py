"""Reading traces from files, folders and runs. Each evaluation tool's log has a reader of its own, in `logs`."""

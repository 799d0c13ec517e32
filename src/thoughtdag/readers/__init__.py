"""From files, folders and runs to traces. Each evaluation tool's log has a reader of its own, in `logs`."""

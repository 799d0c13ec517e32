"""The commands: one module each, named after it, with a Typer `app`. Heavy imports wait until a command runs."""

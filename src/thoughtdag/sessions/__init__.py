"""Many runs at once, for an application."""

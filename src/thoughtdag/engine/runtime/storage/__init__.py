"""The store: its interface, and its SQLite and PostgreSQL back ends."""

"""The wing that reads graphs: logs, formats, graders, checks and statistics. It calls no model."""

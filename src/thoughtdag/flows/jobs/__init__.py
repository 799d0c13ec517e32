"""The jobs behind the operators. A job says how one node of a flow is worked out."""

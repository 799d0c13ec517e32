"""Human input to a process: requests, approvals, evidence and corrections."""

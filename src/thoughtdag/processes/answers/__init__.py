"""What people are asked by a process, and their approvals, evidence and corrections."""

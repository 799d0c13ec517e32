"""Diagram of Thought (Zhang and Yao, arXiv 2409.10038): its tokens, rules, reader and writer."""

"""Checks as lazy data: the chains that authors write, and the rules that they build."""

"""Comparers: two recorded values in, the first discrepancy out, as data."""

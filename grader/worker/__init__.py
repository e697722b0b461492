"""The confined side: stay warm, lock down, run code and record what it computes. It never sees an expected value."""

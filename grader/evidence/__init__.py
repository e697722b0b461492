"""The typed data that cross the process boundary. Both sides import this package, and it imports nothing of ours."""

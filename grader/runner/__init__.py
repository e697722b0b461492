"""Runs programs in the sandbox, when asked to, and indexes what they leave behind. Nothing here decides anything."""

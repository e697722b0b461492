"""LTI 1.3 on this server: launches, registration, and the outbox that takes scores to each LMS."""

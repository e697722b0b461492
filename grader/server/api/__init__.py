"""The JSON endpoints: the hook for an LMS, and those that a student's page and notebook call."""

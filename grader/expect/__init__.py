"""What is right: the values that an answer must have, and what is known of each."""

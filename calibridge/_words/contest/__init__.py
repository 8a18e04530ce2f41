"""What a contest says."""

"""What errors cost, where to cut, and how a rule acts."""

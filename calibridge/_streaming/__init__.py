"""Tables beyond memory, reduced a part at a time to counts that merge."""

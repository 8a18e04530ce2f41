"""The public calls that take a table or a path. One file each, so that each loads only its own."""

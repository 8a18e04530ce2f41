"""Numbers in tables, and objections as data. Nothing here words or draws them."""

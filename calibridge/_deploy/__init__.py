"""The public `Rule`: fitting one to a table, its file, and applying it to another."""

"""From users' files and frames to checked columns, and back to files."""

"""What every result can do: show itself as text or a page, and be saved as a folder."""

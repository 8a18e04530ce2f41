"""The numbers of the chapter's simulation study."""

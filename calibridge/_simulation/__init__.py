"""The chapter's simulation study."""

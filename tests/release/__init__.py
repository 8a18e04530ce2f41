"""What each release offered and stored. README.md says how a release is pinned."""

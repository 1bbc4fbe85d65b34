"""What each allowance in the record excuses, and what is checked in its place."""

"""The user's files: finding them in folders and archives, and reading each as a table."""

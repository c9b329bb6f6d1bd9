"""Writing a project that reproduces an earlier run: `foldwise history -o`."""

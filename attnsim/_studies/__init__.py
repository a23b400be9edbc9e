"""Commands that evaluate many designs, or set figures side by side."""

"""Every MongoDB call, and the embedded server. Kept empty: the server's supervisor must start quickly."""

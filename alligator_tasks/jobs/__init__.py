"""The server's work apart from HTTP: uploads, and the jobs that link and relink them."""

"""Made-up tables and entity lists, which show what gold tables seldom do."""

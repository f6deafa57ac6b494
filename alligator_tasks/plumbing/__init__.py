"""What any program needs, once each. Nothing here knows of tables or graphs."""

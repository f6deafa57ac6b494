"""What Wikidata is like by any route: its entities as JSON, and its profile."""

"""RDF as a source of an index: from files and endpoints to triples, and from triples to records."""

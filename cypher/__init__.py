"""Every Cypher query of graphkg, and its Neo4j Browser guide and style."""

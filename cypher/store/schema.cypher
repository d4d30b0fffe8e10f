// Constraints apply only to graphkg's own labels, so other data on the server is not affected.
CREATE CONSTRAINT graphkg_id IF NOT EXISTS FOR (n:GraphKG) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT graphkg_store IF NOT EXISTS FOR (n:GraphKGStore) REQUIRE n.key IS UNIQUE;
CREATE INDEX graphkg_canonical IF NOT EXISTS FOR (n:GraphKG) ON (n.canonical);
CREATE INDEX graphkg_block IF NOT EXISTS FOR (n:GraphKGBlock) ON (n.owner);
CREATE INDEX graphkg_entity IF NOT EXISTS FOR (n:Entity) ON (n.id);
CREATE FULLTEXT INDEX graphkg_names IF NOT EXISTS
FOR (n:GraphKG) ON EACH [n.name, n.synonyms, n.xrefs, n.alt_ids];

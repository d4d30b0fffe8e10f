// How much is known under each id, to help a person choose between entities of one name.
UNWIND $ids AS id
RETURN id, COUNT { (:GraphKG {canonical: id})-[:!(PREDICTED|EXAMPLE|REVIEWED|SAME_AS)]-() } AS edges

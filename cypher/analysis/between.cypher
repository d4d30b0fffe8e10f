// The evidence that joins each of $pairs ([id, id]), in either direction.
UNWIND range(0, size($pairs) - 1) AS pair
MATCH (one:GraphKG {canonical: $pairs[pair][0]}), (other:GraphKG {canonical: $pairs[pair][1]})
WITH pair, one, other
MATCH (one)-[edge:!(PREDICTED|EXAMPLE|REVIEWED)]-(other)
RETURN pair, startNode(edge).name AS head, type(edge) AS relation, endNode(edge).name AS tail,
       edge.source AS source, edge.support AS support, coalesce(edge.papers, 0) AS papers,
       coalesce(edge.pmids, [])[..5] AS pmids, coalesce(edge.sentences, []) AS sentences
ORDER BY pair, papers DESC, source

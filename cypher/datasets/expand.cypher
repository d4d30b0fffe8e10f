// One step of breadth-first search: the evidence between each group of $frontier and its
// neighbours. With a $cap, neighbours are sampled by a seeded function of their stable hashes.
UNWIND $frontier AS id
CALL (id) {
  MATCH (member:GraphKG {canonical: id})-[edge:!(PREDICTED|EXAMPLE|REVIEWED|NOT_SAME_AS)]-(other:GraphKG)
  WITH other.canonical AS neighbour, collect(edge) AS edges,
       min((member.hash * 48271 + other.hash + $salt) % 2147483647) AS x
  WHERE neighbour <> id
  WITH neighbour, edges, (x * x % 2147483647) * x % 2147483647 AS draw
  ORDER BY draw, neighbour
  LIMIT coalesce($cap, 2147483647)
  UNWIND edges AS edge
  RETURN edge
}
WITH DISTINCT edge
WHERE edge.source IS NOT NULL
RETURN collect(startNode(edge).canonical) AS head, collect(type(edge)) AS relation,
       collect(endNode(edge).canonical) AS tail, collect(edge.source) AS source,
       collect(coalesce(edge.support, 1.0)) AS support, collect(coalesce(edge.papers, 0)) AS papers

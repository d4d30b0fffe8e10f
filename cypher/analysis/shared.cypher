// Up to $limit entities that both of each pair touch, the least connected first.
UNWIND range(0, size($pairs) - 1) AS pair
CALL (pair) {
  UNWIND [0, 1] AS side
  MATCH (:GraphKG {canonical: $pairs[pair][side]})-[:!(PREDICTED|EXAMPLE|REVIEWED|SAME_AS)]-(middle:GraphKG)
  WITH middle.canonical AS id, min(side) AS first, max(side) AS last
  WHERE first < last AND NOT id IN $pairs[pair]
  MATCH (middle:GraphKG {id: id})
  WITH middle, COUNT { (middle)--() } - COUNT { (middle)-[:PREDICTED]-() } AS degree
  ORDER BY middle:Chemical, degree, middle.id
  LIMIT $limit
  RETURN middle, degree
}
RETURN pair, middle.id AS id, middle.name AS name, middle.type AS type, degree

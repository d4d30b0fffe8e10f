// A seeded sibling of each tail in $tails ({id, rows}), for each of its rows. The draw picks a
// parent in proportion to its children, and each parent's children are listed once: never pairs.
UNWIND $tails AS tail
MATCH (:GraphKG {id: tail.id})-[:IS_A {source: $source}]->(parent)
WITH parent, collect(tail) AS tails
CALL (parent) {
  MATCH (child)-[:IS_A {source: $source}]->(parent)
  WITH child.id AS id
  ORDER BY id
  RETURN collect(id) AS children
}
UNWIND tails AS tail
WITH tail.id AS id, tail.rows AS rows, parent.id AS parent, children
ORDER BY parent
WITH id, collect(rows)[0] AS rows, collect(children) AS families, sum(size(children)) AS total
UNWIND rows AS row
WITH families, total, row, (row * 1103515245 + $salt) % 2147483579 AS x
WITH families, row, (x * x % 2147483579 * x + $salt) % 2147483579 % total AS place
WITH row, reduce(at = [place, null], family IN families |
  [at[0] - size(family), CASE WHEN at[0] < 0 THEN at[1] ELSE family[at[0]] END])[1] AS sibling
RETURN collect(row) AS rows, collect(sibling) AS siblings

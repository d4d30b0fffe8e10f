// One negative for each (head, tail): $end (head, tail, either or both) is replaced by a seeded
// draw from $pool. All three hold positions in $ids; a pair that the graph joins is left out.
// rand() takes no seed, so draws come from cubing modulo a prime.
CALL () {
  UNWIND $ids AS id
  OPTIONAL MATCH (entity:GraphKG {id: id})
  RETURN collect([entity]) AS entities
}
UNWIND range(0, size($heads) - 1) AS row
WITH entities, row, (row * 1103515245 + $salt) % 2147483579 AS x
WITH entities, row, (x * x % 2147483579 * x + $salt) % 2147483579 AS x
WITH entities, row, x, (x * x % 2147483579 * x + 12345) % 2147483579 AS y
WITH entities, row, x, y,
     CASE $end WHEN 'either' THEN ['head', 'tail'][y % 2] ELSE $end END AS replaced
WITH entities, row,
     CASE replaced WHEN 'tail' THEN $heads[row] ELSE $pool[x % size($pool)] END AS head,
     CASE replaced WHEN 'head' THEN $tails[row] ELSE $pool[y / 2 % size($pool)] END AS tail
WITH row, head, tail, entities[head][0] AS one, entities[tail][0] AS other
WHERE one IS NULL OR other IS NULL OR NOT (one)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(other)
RETURN collect(row) AS rows, collect(head) AS heads, collect(tail) AS tails

// One negative for each (head, tail): $end (head, tail, either or both) is replaced by a seeded
// draw from $pool. All three hold positions in $ids; a pair that the graph joins is left out.
// rand() takes no seed, so draws come from cubing modulo a prime.
UNWIND range(0, size($heads) - 1) AS row
WITH row, (row * 1103515245 + $salt) % 2147483579 AS x
WITH row, (x * x % 2147483579 * x + $salt) % 2147483579 AS x
WITH row, x, (x * x % 2147483579 * x + 12345) % 2147483579 AS y
WITH row, x, y,
     CASE $end WHEN 'either' THEN ['head', 'tail'][y % 2] ELSE $end END AS replaced
WITH row,
     CASE replaced WHEN 'tail' THEN $heads[row] ELSE $pool[x % size($pool)] END AS head,
     CASE replaced WHEN 'head' THEN $tails[row] ELSE $pool[y / 2 % size($pool)] END AS tail
WHERE size($ids) = 0 OR NOT EXISTS {
  MATCH (one:GraphKG {id: $ids[head]}), (other:GraphKG {id: $ids[tail]})
  WITH one, other LIMIT 1
  MATCH (one)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(other)
}
RETURN collect(row) AS rows, collect(head) AS heads, collect(tail) AS tails

// Record verdicts. A person's new verdict on a statement replaces their earlier one.
UNWIND $rows AS row
MATCH (head:GraphKG {id: row.head}), (tail:GraphKG {id: row.tail})
MERGE (head)-[review:REVIEWED {relation: row.relation, by: row.by}]->(tail)
SET review.verdict = row.verdict, review.note = row.note, review.at = datetime()

// People's verdicts on one relation, for a dataset built with --verdicts.
MATCH (head:GraphKG)-[review:REVIEWED {relation: $relation}]->(tail:GraphKG)
RETURN head.canonical AS head, tail.canonical AS tail, review.verdict AS verdict
ORDER BY review.at DESC

// Every verdict, oldest first.
MATCH (head:GraphKG)-[review:REVIEWED]->(tail:GraphKG)
RETURN head.id AS head, head.name AS head_name, review.relation AS relation, tail.id AS tail,
       tail.name AS tail_name, review.verdict AS verdict, review.note AS note, review.by AS by,
       toString(review.at) AS at
ORDER BY review.at, head, tail

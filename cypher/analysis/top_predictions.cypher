// A run's best predictions for every disease, and whether the graph now states them.
MATCH (head:GraphKG)-[prediction:PREDICTED {run: $run}]->(tail:GraphKG)
WHERE prediction.rank <= $top AND prediction.listed IS NOT NULL
RETURN collect(head.canonical) AS head, collect(head.name) AS head_name,
       collect(tail.canonical) AS tail, collect(tail.name) AS tail_name,
       collect(prediction.rank) AS rank, collect(prediction.probability) AS probability

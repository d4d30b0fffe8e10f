// Agreement between models
// Chemicals that several runs put among a disease's top 20.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (chemical:Chemical)-[prediction:PREDICTED]->(disease)
WHERE prediction.rank <= 20
RETURN chemical.name AS chemical, count(*) AS runs, avg(prediction.rank) AS mean_rank,
       collect(prediction.run + ': ' + toString(prediction.rank)) AS ranks
ORDER BY runs DESC, mean_rank
LIMIT 20

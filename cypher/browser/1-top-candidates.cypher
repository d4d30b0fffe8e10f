// Top candidates
// The best-ranked chemicals for a disease, from the newest run that scored it.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (chemical:Chemical)-[prediction:PREDICTED]->(disease)
WHERE prediction.rank <= 10
MATCH (run:Run {name: prediction.run})
RETURN chemical, prediction, disease
ORDER BY run.created DESC, prediction.rank
LIMIT 10

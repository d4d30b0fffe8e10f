// Evidence paths
// The entities through which the ranker reached a disease's five best candidates, and their edges.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (chemical:Chemical)-[prediction:PREDICTED]->(disease)
WHERE prediction.rank <= 5
OPTIONAL MATCH (middle:GraphKG) WHERE middle.id IN prediction.via
OPTIONAL MATCH first = (chemical)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(middle)
OPTIONAL MATCH second = (middle)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(disease)
RETURN chemical, prediction, disease, first, second
LIMIT 50

// Evidence paths
// How a disease's five best candidates reach it, through the least connected entities.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (chemical:Chemical)-[prediction:PREDICTED]->(disease)
WHERE prediction.rank <= 5
CALL (chemical, disease) {
  MATCH path = (disease)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(middle:!Chemical)
               -[:!(PREDICTED|EXAMPLE|REVIEWED)]-(chemical)
  RETURN path ORDER BY COUNT { (middle)--() } LIMIT 2
  UNION
  MATCH (disease)-[first:!(PREDICTED|EXAMPLE|REVIEWED)]-(middle:!Chemical)
  WITH chemical, disease, first, middle ORDER BY COUNT { (middle)--() } LIMIT 20
  MATCH path = (disease)-[first]-(middle)-[:!(PREDICTED|EXAMPLE|REVIEWED)]-(:Disease)
               <-[:TREATS]-(chemical)
  RETURN path LIMIT 2
}
RETURN prediction, path
LIMIT 25

// The rare diseases, one id for each SAME_AS group.
MATCH (disease:RareDisease:GraphKG)
RETURN collect(DISTINCT disease.canonical) AS ids

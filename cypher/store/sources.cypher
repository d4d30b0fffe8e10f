// Every loaded source.
MATCH (source:Source:GraphKGStore)
RETURN properties(source) AS source
ORDER BY source.name

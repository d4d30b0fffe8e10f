// Run on the system database, which still answers when the graph's has failed.
SHOW DATABASES YIELD name, statusMessage
WHERE name = $name AND statusMessage <> ''
RETURN statusMessage

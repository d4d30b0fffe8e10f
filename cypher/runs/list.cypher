// Every run's record, newest first.
MATCH (run:Run:GraphKGStore)
RETURN run.record AS record
ORDER BY run.created DESC

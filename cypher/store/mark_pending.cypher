// The point of no return of a load: its tables are stored, and any command can finish it.
MATCH (state:GraphKGStore {key: 'state'})
SET state.pending = true
WITH state
UNWIND $sources AS described
MERGE (source:GraphKGStore {key: 'source/' + described.name})
SET source:Source, source += described

// The point of no return of removing a source. No row if there is no such source.
MATCH (state:GraphKGStore {key: 'state'}), (source:GraphKGStore {key: 'source/' + $name})
SET state.pending = true, source.removed = true
RETURN source.name AS name

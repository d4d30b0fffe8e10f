// The stored format, and whether a load is under way. No row in a new database.
MATCH (state:GraphKGStore {key: 'state'})
RETURN state.format AS format, state.pending AS pending

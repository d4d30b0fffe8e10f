// Groups that SAME_AS joins but that hold two entities of one vocabulary, or a negated pair.
MATCH (state:GraphKGStore {key: 'state'})
RETURN state.conflicts AS conflicts

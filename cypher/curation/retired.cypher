// Of these terms, those that are obsolete, or only pointed at and never defined.
UNWIND $ids AS id
MATCH (term:GraphKG {id: id})
WHERE term.obsolete OR term.retired OR term.record_type = 'undefined'
RETURN id, coalesce(term.obsolete, false) AS obsolete, term.replaced_by AS replaced_by

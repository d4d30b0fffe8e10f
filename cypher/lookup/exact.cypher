// The SAME_AS groups that each of $asked ({key, text, ids, phrases}) means, in its best tier:
// an id; a cross-reference, or the very name that an id was made from; a name; then a synonym.
UNWIND $asked AS asked
CALL (asked) {
  CALL (asked) {
    MATCH (entity:GraphKG) WHERE entity.id IN asked.ids
    RETURN entity
    UNION
    CALL db.index.fulltext.queryNodes('graphkg_names', asked.phrases) YIELD node
    RETURN node AS entity
    UNION
    // The index holds no name without a letter or digit. CASE spares all other names the scan.
    UNWIND CASE WHEN asked.text =~ '.*[\\p{L}\\p{N}].*' THEN []
      ELSE COLLECT { MATCH (named:GraphKG {name: asked.text}) RETURN named } END AS entity
    RETURN entity
  }
  WITH entity, toLower(asked.text) AS text
  WITH entity, CASE
    WHEN entity.id IN asked.ids THEN 0
    WHEN any(id IN asked.ids WHERE id IN entity.alt_ids OR id IN entity.xrefs) THEN 1
    WHEN entity.name = asked.text AND entity.id ENDS WITH ':' + asked.text THEN 1
    WHEN toLower(entity.name) = text THEN 2
    WHEN any(synonym IN entity.synonyms WHERE toLower(synonym) = text) THEN 3
  END AS tier
  WHERE tier IS NOT NULL AND ($label IS NULL OR entity.type IS NULL OR $label IN labels(entity))
  WITH entity.canonical AS id,
       min(2 * tier + CASE WHEN entity.retired OR entity.obsolete THEN 1 ELSE 0 END) AS tier
  WITH tier, collect(id) AS ids
  ORDER BY tier
  LIMIT 1
  UNWIND ids AS id
  RETURN id
}
MATCH (entity:GraphKG {id: id})
RETURN asked.key AS key, id, entity.name AS name, entity.type AS type,
       COLLECT { MATCH (member:GraphKG {canonical: id}) RETURN member.id ORDER BY member.id } AS ids,
       head(COLLECT {
         MATCH (member:GraphKG {canonical: id}) WHERE member.id STARTS WITH 'CHEBI:'
         RETURN member.id ORDER BY member.alt_ids IS NULL, member.id
       }) AS chebi
ORDER BY id

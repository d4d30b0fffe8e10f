// What sources say of identity among the entities of each of $groups (lists of ids).
UNWIND range(0, size($groups) - 1) AS group
UNWIND $groups[group] AS id
MATCH (:GraphKG {canonical: id})-[edge:SAME_AS|NOT_SAME_AS]->(other:GraphKG)
WHERE other.canonical <> id AND other.canonical IN $groups[group]
RETURN group,
       collect(CASE WHEN edge:SAME_AS THEN [id, other.canonical] END) AS same,
       collect(CASE WHEN edge:NOT_SAME_AS THEN [id, other.canonical] END) AS different

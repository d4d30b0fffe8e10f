// Of $roles, those that each chemical has, by itself or through the classes it is in.
UNWIND $ids AS id
CALL (id) {
  MATCH (:GraphKG {canonical: id})-[:IS_A|MAPPED_TO*0..12]->(kind)
  WITH DISTINCT kind
  MATCH (kind)-[:HAS_ROLE*0..1]->(role)
  WITH DISTINCT role
  MATCH (role)-[:IS_A*0..8]->(general)
  WITH DISTINCT general
  WHERE general.id IN $roles
  RETURN collect(general.id) AS roles
}
RETURN id, roles

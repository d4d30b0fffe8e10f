// What a dataset keeps of each entity. A definition may come from any member of its group.
UNWIND $ids AS id
MATCH (entity:GraphKG {id: id})
RETURN collect(id) AS id, collect(entity.name) AS name,
       collect(coalesce(entity.type, 'Entity')) AS type, collect(entity:RareDisease) AS rare,
       collect(CASE
         WHEN entity.definition IS NOT NULL THEN entity.definition
         WHEN entity:Disease THEN coalesce(head(COLLECT {
           MATCH (member:GraphKG {canonical: id}) WHERE member.definition IS NOT NULL
           RETURN member.definition ORDER BY member.id
         }), '')
         ELSE '' END) AS definition

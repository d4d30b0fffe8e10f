// One piece of a packed table.
CREATE (:GraphKGBlock {owner: $owner, part: $part, number: $number, data: $data})

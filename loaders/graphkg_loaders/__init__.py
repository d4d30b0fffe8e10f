"""Publishers' files in, typed node and edge tables out. Nothing here knows of the database."""

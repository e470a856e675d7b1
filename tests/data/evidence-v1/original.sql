SELECT id, text FROM notes WHERE text IN ('a', 'b') ORDER BY id;

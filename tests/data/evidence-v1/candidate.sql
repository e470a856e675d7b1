SELECT id, text FROM notes WHERE text = 'a' OR text = 'b' ORDER BY id;

SELECT `attempt`.`id`, `attempt`.`score` FROM `attempt` WHERE (submitted_at > '2024-09-01 00:00:00' OR (submitted_at = '2024-09-01 00:00:00' AND id > 263000)) ORDER BY submitted_at, id LIMIT 100;

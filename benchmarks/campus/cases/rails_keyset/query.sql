SELECT `attempt`.`id`, `attempt`.`score` FROM `attempt` WHERE ((submitted_at, id) > ('2024-09-01 00:00:00', 263000)) ORDER BY submitted_at, id LIMIT 100;

SELECT COUNT(*) AS `__count` FROM `attempt` WHERE (`submitted_at` >= '2024-02-01' AND `submitted_at` < '2024-02-04' AND `attempt`.`score` IS NOT NULL);

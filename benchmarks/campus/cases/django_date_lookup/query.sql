SELECT COUNT(*) AS `__count` FROM `attempt` WHERE (DATE(`attempt`.`submitted_at`) BETWEEN '2024-02-01' AND '2024-02-03' AND `attempt`.`score` IS NOT NULL);

SELECT 1 AS one FROM `notifications` WHERE `notifications`.`url` = '/n/00000000000000000000000000000000' LIMIT 1;

CREATE INDEX ref_1 ON invoice (IssuedOn, Status, Amount);
SELECT `invoice`.`Status`, SUM(`invoice`.`Amount`) AS `total` FROM `invoice` WHERE (IssuedOn >= '2024-03-01' AND IssuedOn < '2024-04-01') GROUP BY `invoice`.`Status` ORDER BY NULL;

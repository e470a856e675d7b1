SELECT `learner`.* FROM `learner` WHERE `learner`.`email` = 'l77@example.org' LIMIT 1;

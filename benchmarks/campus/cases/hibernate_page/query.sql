select attempt0_.id as id1_0_, attempt0_.answers as answers2_0_, attempt0_.score as score3_0_ from attempt attempt0_ where 1=1 order by attempt0_.submitted_at desc limit 180000, 30;

select l1_0.id,l1_0.email,l1_0.last_name from learner l1_0 where lower(l1_0.email)=lower('L4711@Example.org') and l1_0.deleted_at is null;

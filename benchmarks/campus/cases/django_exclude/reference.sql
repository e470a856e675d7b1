CREATE INDEX ref_1 ON invoice (LearnerID, Status);
SELECT l.id, l.email FROM learner l WHERE school_id = 17 AND NOT EXISTS (SELECT 1 FROM invoice i WHERE i.LearnerID = l.id AND i.Status = 'paid') ORDER BY l.id;

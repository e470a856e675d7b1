SELECT l.id, i.InvoiceID, i.Amount FROM learner l LEFT JOIN invoice i ON i.StudentNo = CONVERT(l.student_no USING latin1) WHERE l.id IN (11, 222, 3333) ORDER BY l.id, i.InvoiceID;

SELECT l.id, i.InvoiceID, i.Amount FROM learner l LEFT JOIN invoice i ON i.StudentNo = l.student_no WHERE l.id IN (11, 222, 3333) ORDER BY l.id, i.InvoiceID;

-- campus: an online learning site, with the indexes that its ORM would have made. Deterministic.
CREATE DATABASE campus CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
USE campus;
SET SESSION foreign_key_checks = 0;

CREATE TABLE digit (d INT PRIMARY KEY);
INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE dice (n INT PRIMARY KEY, x INT NOT NULL, y INT NOT NULL, z INT NOT NULL);
INSERT INTO dice
SELECT n, CRC32(n * 40503) % 999983, CRC32(n * 92821 + 3) % 999983, CRC32(n * 31337 + 17) % 999983
FROM (SELECT 1 + a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS n
      FROM digit a, digit b, digit c, digit e, digit f, digit g WHERE g.d < 3) numbers
ORDER BY n;

CREATE TABLE region (r_id INT PRIMARY KEY, r_name VARCHAR(20) NOT NULL);
INSERT INTO region SELECT n, ELT(n, 'Africa', 'Americas', 'Asia', 'Europe', 'Oceania') FROM dice WHERE n <= 5;

CREATE TABLE school (
  s_id INT PRIMARY KEY, s_region INT NOT NULL, s_name VARCHAR(40) NOT NULL,
  FOREIGN KEY (s_region) REFERENCES region (r_id)
);
INSERT INTO school SELECT n, 1 + x % 5, CONCAT('School ', n) FROM dice WHERE n <= 120;

CREATE TABLE learner (
  id BIGINT PRIMARY KEY, school_id INT NOT NULL, email VARCHAR(120) NOT NULL, last_name VARCHAR(40) NOT NULL,
  student_no VARCHAR(16) NOT NULL, is_active TINYINT(1) NOT NULL, date_joined DATETIME(6) NOT NULL,
  deleted_at DATETIME NULL, preferences JSON NULL, bio TEXT NULL,
  UNIQUE KEY learner_email (email), KEY learner_student_no (student_no),
  FOREIGN KEY (school_id) REFERENCES school (s_id)
);
INSERT INTO learner
SELECT n, 1 + x % 120, CONCAT('l', n, '@example.org'), CONCAT(ELT(1 + y % 6, 'Al', 'Bo', 'Ch', 'Da', 'Ek', 'Fu'), LEFT(MD5(y), 5)),
       CONCAT('S', 20000000 + n * 3), z % 10 > 0, TIMESTAMP '2021-01-01 00:00:00' + INTERVAL n * 1500 SECOND,
       IF(z % 37 = 0, '2025-01-01', NULL), JSON_OBJECT('locale', ELT(1 + x % 3, 'en', 'zh', 'fr'), 'referrer', CONCAT('r', y % 9000)),
       REPEAT('Likes to learn. ', 1 + x % 12)
FROM dice WHERE n <= 80000;

CREATE TABLE course (
  id BIGINT PRIMARY KEY, subject VARCHAR(20) NOT NULL, title VARCHAR(100) NOT NULL, price DECIMAL(8,2) NOT NULL,
  published TINYINT(1) NOT NULL
);
INSERT INTO course
SELECT n, ELT(1 + x % 8, 'art', 'biology', 'code', 'design', 'economics', 'french', 'geometry', 'history'),
       CONCAT('Course ', n), 10 + y % 190, z % 6 > 0
FROM dice WHERE n <= 1500;

CREATE TABLE enrolment (
  id BIGINT PRIMARY KEY, learner_id BIGINT NOT NULL, course_id BIGINT NOT NULL,
  state ENUM('active', 'completed', 'dropped', 'suspended') NOT NULL, progress INT NOT NULL,
  created_at DATETIME NOT NULL, completed_on DATE NULL, mentor_id BIGINT NULL,
  FOREIGN KEY (learner_id) REFERENCES learner (id), FOREIGN KEY (course_id) REFERENCES course (id)
);
INSERT INTO enrolment
SELECT n, 1 + x % 78000, 1 + FLOOR(POW(y / 999983, 3) * 1450),
       CASE WHEN z % 200 < 90 THEN 'active' WHEN z % 200 < 170 THEN 'completed' WHEN z % 200 < 199 THEN 'dropped' ELSE 'suspended' END,
       x % 101, TIMESTAMP '2023-01-01 00:00:00' + INTERVAL n * 300 SECOND,
       IF(z % 200 BETWEEN 90 AND 169, DATE '2023-02-01' + INTERVAL n DIV 288 + y % 60 DAY, NULL), IF(y % 4 = 0, 1 + z % 4000, NULL)
FROM dice WHERE n <= 200000;

CREATE TABLE attempt (
  id BIGINT PRIMARY KEY, enrolment_id BIGINT NOT NULL, quiz_no INT NOT NULL, score DECIMAL(5,2) NULL,
  started_epoch INT NOT NULL, submitted_at DATETIME NOT NULL, answers VARCHAR(400) NOT NULL,
  KEY attempt_started (started_epoch), KEY attempt_submitted (submitted_at), FOREIGN KEY (enrolment_id) REFERENCES enrolment (id)
);
INSERT INTO attempt
SELECT n, 1 + x % 190000, 1 + y % 400, IF(z % 30 = 0, NULL, (z % 10001) / 100), 1672531200 + n * 200,
       TIMESTAMP '2023-01-01 00:10:00' + INTERVAL n * 200 SECOND, REPEAT('a,c,b,d,', 5 + x % 20)
FROM dice;

-- Older than the rest, and still latin1.
CREATE TABLE invoice (
  InvoiceID INT PRIMARY KEY, StudentNo VARCHAR(16) NOT NULL, LearnerID BIGINT NOT NULL, Amount DECIMAL(10,2) NOT NULL,
  Status VARCHAR(10) NOT NULL, IssuedOn DATE NOT NULL, DueOn DATE NOT NULL, Receipt VARCHAR(12) NOT NULL,
  KEY IX_Student (StudentNo), KEY IX_Issued (IssuedOn), KEY IX_Receipt (Receipt)
) CHARACTER SET latin1;
INSERT INTO invoice
SELECT n, CONCAT('S', 20000000 + (1 + x % 80000) * 3), 1 + x % 80000, 10 + (y % 19000) / 100,
       CASE WHEN z % 100 < 93 THEN 'paid' WHEN z % 100 < 99 THEN 'void' ELSE 'overdue' END,
       DATE '2023-01-01' + INTERVAL n DIV 200 DAY, DATE '2023-01-31' + INTERVAL n DIV 200 DAY, 5000000 + n * 7
FROM dice WHERE n <= 150000;

CREATE TABLE notifications (
  id BIGINT PRIMARY KEY, notifiable_type VARCHAR(40) NOT NULL, notifiable_id BIGINT NOT NULL, read_at DATETIME NULL,
  created_at DATETIME NOT NULL, url TEXT NOT NULL
);
INSERT INTO notifications
SELECT n, IF(x % 10 = 0, 'Course', 'Learner'), 1 + y % 20000, IF(z % 5 = 0, NULL, '2025-01-01'),
       TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 150 SECOND, CONCAT('/n/', MD5(n))
FROM dice WHERE n <= 150000;

CREATE VIEW course_totals AS
SELECT course_id, COUNT(*) AS learners, AVG(progress) AS mean_progress FROM enrolment GROUP BY course_id;

DROP TABLE dice, digit;
SET SESSION foreign_key_checks = 1;
ANALYZE TABLE region, school, learner, course, enrolment, attempt, invoice, notifications;

-- A second schema for verification pairs. Its few rows are tidier than it requires.
DROP DATABASE IF EXISTS campus_hr;
DROP DATABASE IF EXISTS campus;
CREATE DATABASE campus CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE DATABASE campus_hr CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
USE campus;

CREATE TABLE regions (code CHAR(2) PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE, CHECK (CHAR_LENGTH(code) = 2));
CREATE TABLE schools (
  id SMALLINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  region CHAR(2) NOT NULL,
  name VARCHAR(40) NOT NULL,
  kind ENUM('primary', 'middle', 'high') NOT NULL,
  features SET('lab', 'pool', 'gym') NOT NULL DEFAULT '',
  is_open BIT(1) NOT NULL,
  FOREIGN KEY (region) REFERENCES regions (code)
);
CREATE TABLE teachers (
  id INT PRIMARY KEY,
  school_id SMALLINT UNSIGNED NOT NULL,
  mentor_id INT NULL,
  name VARCHAR(40) NOT NULL,
  badge VARCHAR(12) NOT NULL,
  hired DATE NOT NULL,
  KEY ix_name (name),
  FOREIGN KEY (school_id) REFERENCES schools (id),
  FOREIGN KEY (mentor_id) REFERENCES teachers (id)
);
CREATE TABLE courses (
  school_id SMALLINT UNSIGNED NOT NULL,
  code VARCHAR(8) NOT NULL,
  teacher_id INT NULL,
  title VARCHAR(60) NOT NULL,
  credits TINYINT NOT NULL DEFAULT 3 CHECK (credits BETWEEN 1 AND 6),
  starts DATE NOT NULL,
  ends DATE NOT NULL,
  room_opens TIME NULL,
  PRIMARY KEY (school_id, code),
  CHECK (ends > starts),
  FOREIGN KEY (school_id) REFERENCES schools (id),
  FOREIGN KEY (teacher_id) REFERENCES teachers (id)
);
CREATE TABLE students (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  first_name VARCHAR(20) NOT NULL,
  last_name VARCHAR(20) NOT NULL,
  full_name VARCHAR(41) AS (CONCAT(first_name, ' ', last_name)) VIRTUAL,
  email VARCHAR(60) COLLATE utf8mb4_bin NULL UNIQUE,
  born DATE NULL,
  birth_year INT AS (YEAR(born)) STORED,
  prefs JSON NULL,
  seen_at TIMESTAMP NULL,
  KEY ix_last (last_name DESC, born)
);
CREATE TABLE enrolments (
  student_id BIGINT UNSIGNED NOT NULL,
  school_id SMALLINT UNSIGNED NOT NULL,
  code VARCHAR(8) NOT NULL,
  grade DECIMAL(4,1) NULL CHECK (grade BETWEEN 0 AND 100),
  effort DOUBLE NOT NULL,
  state VARCHAR(10) NOT NULL CHECK (state IN ('active', 'dropped', 'passed')),
  PRIMARY KEY (student_id, school_id, code),
  FOREIGN KEY (student_id) REFERENCES students (id) ON DELETE CASCADE,
  FOREIGN KEY (school_id, code) REFERENCES courses (school_id, code)
);
CREATE TABLE fees (
  id INT NOT NULL,
  student_id BIGINT UNSIGNED NOT NULL,
  amount DECIMAL(10,2) NOT NULL,
  paid INT UNSIGNED NOT NULL,
  due DATETIME NOT NULL,
  logged INT NOT NULL,
  PRIMARY KEY (id, due)
) PARTITION BY RANGE (YEAR(due)) (PARTITION p0 VALUES LESS THAN (2024), PARTITION p1 VALUES LESS THAN MAXVALUE);
CREATE TABLE notes (id INT PRIMARY KEY, body TEXT NOT NULL, topic VARCHAR(10) NOT NULL, FULLTEXT KEY ft (body)) ENGINE=MyISAM;
CREATE TABLE campus_hr.salaries (teacher_id INT NOT NULL, year YEAR NOT NULL, amount INT NOT NULL, UNIQUE (teacher_id, year),
  FOREIGN KEY (teacher_id) REFERENCES campus.teachers (id));
CREATE VIEW passes AS SELECT student_id, school_id, code, grade FROM enrolments WHERE state = 'passed' AND grade >= 60;
CREATE VIEW honours AS SELECT student_id, COUNT(*) AS n, MAX(grade) AS best FROM passes GROUP BY student_id;

INSERT INTO regions VALUES ('NO', 'North'), ('SO', 'South');
INSERT INTO schools VALUES (1, 'NO', 'Alder', 'high', 'lab', 1), (2, 'SO', 'Birch', 'high', 'lab,gym', 1);
INSERT INTO teachers VALUES (1, 1, NULL, 'Wu', '123', '2015-01-01'), (2, 1, 1, 'Ames', '124', '2016-01-01'),
  (3, 2, 1, 'AMES', '125', '2017-01-01');
INSERT INTO courses VALUES (1, 'M1', 1, 'Algebra', 4, '2024-02-01', '2024-06-01', '08:00'),
  (1, 'P1', 2, 'Physics', 4, '2024-02-01', '2024-06-01', '10:00'), (2, 'B1', 3, 'Biology', 4, '2024-02-01', '2024-06-01', '10:00');
INSERT INTO students (id, first_name, last_name, email, born, prefs, seen_at) VALUES
  (1, 'Ann', 'Lee', 'ann@example.com', '2008-05-05', '{"lang": "en", "ui": {"size": 3}}', '2020-01-01 10:00:00'),
  (2, 'Bo', 'Ng', 'bo@example.com', '2008-06-06', '{"lang": "zh", "ui": {"size": 1}}', '2020-01-02 10:00:00'),
  (3, 'Cy', 'Lee', 'cy@example.com', '2009-07-07', '{"lang": "en", "ui": {"size": 1}}', '2020-01-03 10:00:00');
INSERT INTO enrolments VALUES (1, 1, 'M1', 91, 0.1, 'passed'), (2, 1, 'M1', 72, 0.2, 'passed'), (3, 1, 'P1', 85, 0.3, 'passed'),
  (3, 2, 'B1', 65, 0.7, 'passed');
INSERT INTO fees VALUES (1, 1, 150, 150, '2024-03-05 09:00:00', 1709629200), (2, 2, 250, 250, '2024-04-05 09:00:00', 1712307600),
  (3, 3, 350, 350, '2024-05-05 09:00:00', 1714899600);
INSERT INTO notes VALUES (1, 'library closes early', 'hours'), (2, 'canteen menu', 'food'), (3, 'sports day', 'sport');
INSERT INTO campus_hr.salaries VALUES (1, 2024, 5000), (2, 2024, 4000), (3, 2024, 3000);

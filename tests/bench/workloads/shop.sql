-- One round of a small shop's work. It uses no random numbers, so every round is the same.
PRAGMA foreign_keys = ON;
PRAGMA temp_store = MEMORY;
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT UNIQUE, city TEXT COLLATE NOCASE,
                      joined TEXT, settings TEXT);
CREATE TABLE product(code TEXT PRIMARY KEY, title TEXT, price REAL CHECK (price > 0),
                     sold INTEGER DEFAULT 0) WITHOUT ROWID;
CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customer ON DELETE CASCADE,
                  product TEXT REFERENCES product, amount INTEGER, day TEXT, note TEXT);
CREATE INDEX sale_customer ON sale(customer, day);
CREATE TRIGGER count_sold AFTER INSERT ON sale BEGIN
    UPDATE product SET sold = sold + new.amount WHERE code = new.product;
END;
CREATE VIEW number AS
    WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 12000) SELECT n FROM up;

BEGIN;
INSERT INTO customer
    SELECT n, printf('%x-%d', n * 2654435761 % 1000003, n), char(65 + n % 26, 97 + n % 7) || 'ton',
           date('2015-01-01', '+' || (n % 3000) || ' days'),
           json_object('level', n % 5, 'tags', json_array(n % 3, n % 11, 't' || n % 17))
    FROM number LIMIT 2500;
INSERT INTO product(code, title, price)
    SELECT printf('P%05d', n), hex(n * 7919) || ' item', 0.5 + n * 37 % 900 / 7.0
    FROM number LIMIT 800;
INSERT INTO sale
    SELECT n, 1 + n * 7907 % 2500, printf('P%05d', 1 + n * n % 800), 1 + n % 9,
           date('2023-01-01', '+' || (n * 13 % 700) || ' days'), printf('%.*c', n % 120, 'x')
    FROM number;
COMMIT;
CREATE INDEX sale_product ON sale(product);
ANALYZE;

SELECT city, count(*), sum(amount * price), avg(price)
    FROM sale JOIN customer c ON c.id = customer JOIN product ON code = product
    GROUP BY city ORDER BY 3 DESC;
SELECT strftime('%Y-%m', day), count(DISTINCT customer), group_concat(amount) FROM sale GROUP BY 1;
SELECT id, rank() OVER recent, sum(amount) OVER recent FROM sale WHERE id % 3 = 0
    WINDOW recent AS (PARTITION BY product ORDER BY day ROWS 5 PRECEDING);
SELECT name FROM customer c WHERE (SELECT max(amount) FROM sale WHERE customer = c.id) > 7
    AND NOT EXISTS (SELECT 1 FROM sale WHERE customer = c.id AND day < '2023-02-01');
SELECT value, count(*) FROM customer, json_each(settings, '$.tags')
    WHERE settings ->> 'level' > 1 GROUP BY value;
SELECT upper(replace(note, 'xxx', 'y')), instr(day, '-1'), round(amount / 3.0, 2) FROM sale
    WHERE day LIKE '%-0_-1%' OR product GLOB 'P00[1-3]*' ORDER BY 1, 3;
SELECT customer FROM sale WHERE amount > 4 EXCEPT SELECT id FROM customer WHERE city LIKE 'a%'
    UNION SELECT sold FROM product;

SAVEPOINT trial;
UPDATE sale SET note = note || day, day = date(day, '+1 month') WHERE amount IN (2, 3, 5);
DELETE FROM customer WHERE id % 4 = 0;
ROLLBACK TO trial;
RELEASE trial;
INSERT INTO product(code, title, price) SELECT product, 'again', amount FROM sale WHERE id % 5 = 0
    ON CONFLICT DO UPDATE SET price = price + excluded.price;
DELETE FROM sale WHERE day < '2023-06-01';
VACUUM;
PRAGMA integrity_check;

CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer TEXT NOT NULL,
  postcode TEXT NOT NULL,
  ordered_on DATE NOT NULL,
  quantity INTEGER NOT NULL,
  weight_kg REAL NOT NULL,
  note TEXT
);

INSERT INTO orders
SELECT
  value,
  '["Ada", "Björn", "Chidi", "Dolores", "Emre", "François", "Grażyna"]' ->> (value * 3 % 7),
  printf('%05d', value * 7919 % 20000),
  date('2024-01-01', printf('+%d days', value / 1400)),
  1 + value * 31 % 12,
  (25 + value * 104729 % 4000) / 100.0,
  CASE value % 4 WHEN 0 THEN 'Ring twice, then wait' WHEN 2 THEN 'Marked "fragile"' END
FROM generate_series(1, 1000000);

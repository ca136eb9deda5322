PRAGMA user_version = 1;
CREATE TABLE calls (
    digest TEXT PRIMARY KEY, player TEXT, outcome TEXT, text TEXT, model TEXT, input_tokens INT, output_tokens INT);
INSERT INTO calls VALUES ('ab12', 'api:m', 'written', 'A85', 'm-1', 30, 2);

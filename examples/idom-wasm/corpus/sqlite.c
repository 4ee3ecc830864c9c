/* Fills, indexes, joins and updates an in-memory database. */
#include "driver.h"
#include <sqlite3.h>

static int no_randomness(sqlite3_vfs *vfs, int size, char *out) {
    memset(out, 0, size);
    return size;
}

/* An in-memory database opens no file, but SQLite wants a file system to be registered. */
int sqlite3_os_init(void) {
    static sqlite3_vfs vfs = {.iVersion = 1, .szOsFile = sizeof(sqlite3_file), .mxPathname = 64,
                              .zName = "none", .xRandomness = no_randomness};
    return sqlite3_vfs_register(&vfs, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static int mix_row(void *unused, int count, char **values, char **names) {
    for (int column = 0; column < count; column++)
        if (values[column]) mix_bytes(values[column], strlen(values[column]));
    return 0;
}

#define CUSTOMERS "(5000 / " AS_TEXT(SHRINK) ")"
#define SALES "(80000 / " AS_TEXT(SHRINK) ")"

static const char script[] =
    "CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);"
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " CUSTOMERS ")"
    "  INSERT INTO customer SELECT i, printf('name %x', i * 2654435761 % 1000003), i * 7 % 50 FROM n;"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " SALES ")"
    "  INSERT INTO sale SELECT i, 1 + i * 7919 % " CUSTOMERS ", i * i % 9973,"
    "  hex(i * 48271 % 65537) FROM n;"
    "CREATE INDEX sale_customer ON sale(customer, cents);"
    "CREATE INDEX sale_note ON sale(note);"
    "SELECT region, count(*), sum(cents), round(avg(cents), 3) FROM sale"
    "  JOIN customer ON customer.id = sale.customer GROUP BY region ORDER BY region;"
    "SELECT name, (SELECT max(cents) FROM sale WHERE sale.customer = customer.id) FROM customer"
    "  ORDER BY name, id;"
    "SELECT count(DISTINCT note) FROM sale WHERE note LIKE '%3_35%';"
    "UPDATE sale SET cents = cents + length(note) WHERE id % 3 = 0;"
    "DELETE FROM sale WHERE cents % 5 = 0;"
    "SELECT id, sum(cents) OVER (PARTITION BY customer ORDER BY id) FROM sale"
    "  WHERE customer < " CUSTOMERS " * 3 / 10 ORDER BY id;"
    "SELECT json_group_array(cents) FROM (SELECT cents FROM sale ORDER BY cents DESC, id LIMIT 2000);"
    "PRAGMA integrity_check;";

int main(void) {
    sqlite3 *db;
    char *error = 0;
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    if (sqlite3_exec(db, script, mix_row, 0, &error) != SQLITE_OK) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    REQUIRE(sqlite3_close(db) == SQLITE_OK);
    return report("sqlite");
}

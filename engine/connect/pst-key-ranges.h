#pragma once

#include "connect/pst-database.h"

G_BEGIN_DECLS

/* The leading fields of the index with those NULL-terminated @names that a table
 * can be split on, from @columns; or NULL if the first is of no use, as floats
 * and opaque types are not. The index must keep whole values in order, and hold every row. */
PstSchema *pst_key_ranges_get_key (const PstSchema *columns, const char *const *names);

/* Conditions on the table @sql_name that together hold every row exactly once,
 * whatever is written to it later: about @n_wanted ranges of @key, in its order
 * and of similar size, the first and last open. Each can stand beside an AND.
 * The list is empty if the table is better read whole, or if the engine refuses
 * the questions, which may spoil a transaction. Views and queries are not for
 * splitting: they may give other rows each time.
 *
 * @n_rows is an estimate, or PST_UNKNOWN_SIZE. execute() has to spell binary
 * values as hexadecimal digits, with or without \x before them. */
GStrv pst_key_ranges_split (PstDatabase *database, const char *sql_name, const PstSchema *key, guint64 n_rows,
                            guint n_wanted, GCancellable *cancellable, GError **error);

G_END_DECLS
